# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The verification protocol
#
# Someone smiles and says who they are. How often would we be wrong to believe them, and how do we measure that without
# fooling ourselves?

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

import smileid as si
from smileid import plots


def measure(cohort):
    return si.ffd(cohort.neutral, si.remove_head_motion(cohort.neutral, cohort.apex))


fields = measure(si.datasets.simulate_smiles(n_people=22, n_episodes=563, seed=100))
models = {"PCA": si.PCA(40), "Papers' LDA": si.LDA(shrinkage=0), "Shrinkage LDA": si.LDA()}
claims = {name: si.verification_scores(fields, model) for name, model in models.items()}

plots.explore(
    lambda threshold, table: plots.score_heaps(table, threshold),
    threshold=plots.slider(np.linspace(0.1, 0.9, 17), "Threshold τ", start=0.5),
    table=plots.slider(claims, "Method", start="Shrinkage LDA"),
    caption="Simulated: 563 smiles of 22 people, the size of the smile paper's study. Claims "
    "at or to the right of the dotted line are accepted. Look for the fewest mistakes.",
    alt="Two overlapping histograms of scores, impostors lower and genuine claims higher.",
)

# %% [markdown]
# ## Who is tested on what
#
# Two things must be kept from the method while it trains: the smiles on which it will be tested, and the impostor,
# since real impostors do not enrol first. [Zafeiriou and Pantic](../book/bibliography.md#zafeiriou2011) deal each
# person's smiles into five *folds*. For each fold, each person in turn is the impostor, and the other 21 are *clients*.
# That makes 110 separate fits. Step through them.

# %% tags=["hide-input"]
turns = claims["PCA"].drop_duplicates(["fold", "person", "genuine", "rotation"])
people = np.unique(fields.person)
plots.explore(
    lambda fold, rotation: plots.protocol_grid(turns, fold, rotation),
    fold=plots.slider(range(5), "Fold held out", start=4),
    rotation=plots.slider({name: at for at, name in enumerate(people)}, "Impostor"),
    caption="Our version of the smile paper's Figure 2, drawn from the simulated claims above. "
    "Each mark is a fifth of one person's smiles. The impostor claims to be every client.",
    alt="A grid of people by folds, with one row tested and one column left out of training.",
)

# %% [markdown]
# A test smile, or *probe*, with code $\mathbf{y}$ claims to be client $r$. It is compared with each of that client's
# training smiles, and the best match is its *score*:
#
# $$
# s = \max_{i \in r}
# \frac{\operatorname{Re}(\mathbf{y}^H\mathbf{y}_i)}{\lVert\mathbf{y}\rVert\,\lVert\mathbf{y}_i\rVert}.
# \tag{1}
# $$
#
# The paper calls this a distance, but higher means more alike. One call runs all the fits and returns a row for each
# claim. It is quick because a single [Gram matrix](complex_pca.py) holds every inner product that any fit needs.

# %%
table = claims["Shrinkage LDA"]  # from si.verification_scores(fields, si.LDA())
table.groupby("genuine").head(2)[["fold", "person", "claimed", "genuine", "score"]].round(1)

# %% [markdown]
# ## Two kinds of mistake
#
# At a threshold $\tau$, the *false-accept rate* and the *false-reject rate* are
#
# $$
# \mathrm{FAR} = \frac{\#\{\text{impostor claims with } s \ge \tau\}}{\#\{\text{impostor claims}\}}, \tag{2}
# $$
#
# $$
# \mathrm{FRR} = \frac{\#\{\text{genuine claims with } s < \tau\}}{\#\{\text{genuine claims}\}}. \tag{3}
# $$
#
# Sweeping $\tau$ traces the *ROC curve*, and the *equal error rate* (EER) is where it crosses the diagonal. A
# [DET curve](../book/bibliography.md#martin1997) is the same with both axes stretched near zero.
#
# The paper gives each client a threshold of their own. It sorts a list $o(r)$ of training scores and takes the $Q$-th,
#
# $$
# \tau_r = o(r)_{(Q)}, \tag{4}
# $$
#
# and sweeps $Q$ in place of $\tau$. It does not say whose scores the list holds.
# We read it as the scores of the *other*
# clients' training smiles against client $r$, and since those lists differ in length, we sweep $Q$ as a share of the
# list. That share is the claims' `quantile` column.

# %% tags=["hide-input"]
rules = {"one for all": "score", "one a client": "quantile"}
tradeoffs = {
    rule: {name: si.error_curve(table, by) for name, table in claims.items()}
    for rule, by in rules.items()
}
plots.explore(
    plots.error_tradeoff,
    tables=plots.slider(tradeoffs, "Thresholds", start="one a client"),
    det=plots.slider({"ROC": False, "DET": True}, "Axes"),
    caption="Simulated. Our version of the smile paper's Figure 3, not a reproduction of it. "
    "Lower and further left is better, and the dotted diagonal marks equal errors.",
    alt="Three curves of false rejects against false accepts. Shrinkage LDA's is lowest.",
)

# %% [markdown]
# ## Training scores are over-confident
#
# With a threshold for each client, the LDA curves end in a straight leap: even the highest training score lets some
# impostors in. Eq. 4 seems to make a promise: put the threshold above 99% of the other clients' scores, and 1% of
# impostors will get in. But LDA was *fitted* to push those very scores down, and it never saw the impostor.

# %%
promised = pd.DataFrame(
    {
        name: [
            (table["quantile"][~table.genuine] >= 1 - rate).mean() for rate in (0.1, 0.01)
        ]
        for name, table in claims.items()
    },
    index=["10% promised", "1% promised"],
)
promised.mul(100).round().astype(int).rename_axis("simulated FAR (%)")

# %% [markdown]
# PCA, which never sees a name, comes closest. This is why `si.Verifier` sets its threshold from people who were held
# out of its fit; see [Your own recordings](own_recordings.py).
#
# ## How sure can we be?
#
# The table has over twenty thousand rows, but they come from 563 smiles, and those from 22 people. One person with an
# unsteady smile makes many errors at once. So the intervals of `error_rates` come from a
# [bootstrap](../book/bibliography.md#efron1993) that redraws *people*, not claims.

# %%
print(si.error_rates(claims["Shrinkage LDA"]))

# %% [markdown]
# ## Our own method
#
# With no model given, `verification_scores` uses our own, `si.Signature`. It keeps LDA's idea of measuring differences
# against how much a person varies, and changes the rest:
#
# - It describes $u$ and $v$ apart, by a few hundred cosine waves over the face, as a real vector $\mathbf{x}$.
# - It keeps every direction, not only the $C - 1$ between the clients. A stranger differs in the others too.
# - It chooses its shrinkage, and whether to divide out a smile's size, by leaving out each training smile in turn.
# - It compares a probe mostly with the client's *mean* smile $\mathbf{m}_r$, which is steadier than any one smile.
#
# With $\mathbf{W}$ the inverse square root of the shrunken $\mathbf{S}_w$, the score is in essence
#
# $$
# s_r \propto \frac{1}{g_r} \cos\!\big(\mathbf{W}(\mathbf{x} - \mathbf{m}),\ \mathbf{W}(\mathbf{m}_r - \mathbf{m})\big),
# \tag{5}
# $$
#
# where $g_r$ is what the client's own left-out smiles usually reach. Last, a probe that scores strongly against many
# clients is scaled down. We settled all this on other simulated cohorts. On this one both it and shrinkage LDA make so
# few errors that the difference is tiny; [Results and benchmarks](../book/results.md) has the larger test.

# %%
claims["Signature"] = si.verification_scores(fields)
print("Shrinkage LDA against Signature, simulated.")
print(si.compare_claims(claims["Shrinkage LDA"], claims["Signature"]))


# %% tags=["rough", "hide-input"]
def summary(tables):
    rates = {name: si.error_rates(table) for name, table in tables.items()}
    rows = [[r.eer, *r.eer_interval, r.frr * r.episodes / 100] for r in rates.values()]
    table = 100 * pd.DataFrame(
        rows, list(rates), ["EER (%)", "from", "to", "smiles rejected"]
    )
    return (
        table.round(1).astype({"smiles rejected": int}).rename_axis("method").reset_index()
    )


results = summary(claims)
plots.figure(
    [[plots.bars(results, "method", "EER (%)", interval=("from", "to"))], [results]],
    caption="Simulated, 563 smiles of 22 people, with one threshold for all and 95% intervals "
    "over people. On its own real data the smile paper reports 6.3% for PCA and 2.5% for LDA.",
    alt="Four bars of equal error rate, with Signature's the shortest, and the same as a table.",
)

# %% [markdown]
# Do not read these low rates as proof that a smile is personal. A measured field also carries the shape and looks of
# the face that made it. [Is it really motion?](really_motion.py) shows that simulated people are still told apart when
# nobody has a personal way of smiling, so these rates owe more to the face than to smiling style.
#
# On this cohort the papers' LDA is no better than PCA, the reverse of what the smile paper found. That does not refute
# the paper, whose data we lack. It shows how much the outcome depends on the data, and ours is whatever the simulator
# makes it. Turn up how much a person's smiles vary, and then test only on other days than those of training.

# %% tags=["hide-input"]
sweep = {}
for amount in (0.5, 1, 2):
    variation = si.datasets.Variation(episode=amount)
    small = measure(si.datasets.simulate_smiles(12, 144, variation=variation, seed=101))
    for folds in (5, "session"):
        tables = {
            name: si.verification_scores(small, model, folds=folds, impostor_groups=3)
            for name, model in (models | {"Signature": None}).items()
        }
        sweep[amount, folds] = summary(tables)

plots.explore(
    lambda *, amount, folds: plots.bars(
        sweep[amount, folds], "method", "EER (%)", interval=("from", "to"), x_range=(0, 50)
    ),
    amount=plots.slider([0.5, 1, 2], "Episode variation", start=1),
    folds=plots.slider({"days mixed": 5, "days apart": "session"}, "Folds"),
    caption="Simulated, 144 smiles of 12 people. The rates follow a number that we set, so "
    "they say nothing about real people.",
    alt="Four bars of equal error rate that all lengthen as variation grows.",
)

# %% [markdown]
# To save time, that sweep leaves out people in three groups (`impostor_groups=3`), not one by one. Each fit then has
# fewer clients to learn from, and the members of a group never claim to be each other. With a thousand people it is the
# only practical way. [Results and benchmarks](../book/results.md) has the larger study.
#
# ## What we learned
#
# - A fair test keeps both the probe and the impostor out of training.
# - Thresholds taken from training scores promise more than they deliver, most of all after LDA.
# - An EER rests on the number of people, not of claims, and its interval should too.
# - A low EER shows that fields differ between people, not that their ways of smiling do.
# - If you know the recording days, keep them apart with `folds="session"`.
#
# ## Exercises
#
# **Exercise 1.** Compute the interval that you would get by treating every genuine claim as an independent coin toss.
# How much too narrow is it?

# %% tags=["solution"] jupyter={"source_hidden": true}
rates = si.error_rates(claims["PCA"])
naive = 2 * 1.96 * np.sqrt(rates.frr * (1 - rates.frr) / rates.genuine_claims)
width = rates.frr_interval[1] - rates.frr_interval[0]
plots.say(
    f"For PCA's false-reject rate it would be {100 * naive:.1f} points wide, where resampling "
    f"people gives {100 * width:.0f}."
)

# %% [markdown]
# **Exercise 2.** Nobody runs a lock at its EER. How many genuine claims does each method reject when only 1 impostor in
# 1,000 may pass?

# %% tags=["rough", "solution"] jupyter={"source_hidden": true}
strict = {
    name: si.error_curve(table).query("far <= 0.001").frr.min()
    for name, table in claims.items()
}
pd.Series(strict, name="simulated FRR (%)").mul(100).round().astype(int).to_frame()

# %% [markdown] tags=["solution"]
# Far more than the EER suggests. The threshold also rests on about a dozen false accepts, so these rates are rough.
