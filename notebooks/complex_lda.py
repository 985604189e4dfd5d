# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Complex LDA
#
# The largest differences between smiles need not be the differences between *people*. Can we find the ones that are?

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

import smileid as si
from smileid import plots

smiles = si.datasets.simulate_smiles(n_people=12, n_episodes=240, seed=100)
fields = si.ffd(smiles.neutral, si.remove_head_motion(smiles.neutral, smiles.apex))
four = fields[np.isin(fields.person, ["p01", "p02", "p03", "p04"])]
training, held_out = four[::2], four[1::2]


def placed(model, shown):
    """Each person's codes along the first two modes, in units of the training codes' spread."""
    codes, known = model.transform(shown)[:, :2], model.transform(training)[:, :2]
    # Turn each mode so that its real part carries as much of the training spread as it can.
    codes = (codes * np.exp(-0.5j * np.angle((known**2).sum("sample")))).real / known.std(
        "sample"
    )
    return {name: own.values.T.round(2) for name, own in codes.groupby("person")}


def clouds(points, title=""):
    limits = {"x_range": (-2.5, 2.5), "y_range": (-2.5, 2.5)}
    return plots.curves(
        points, "Mode 1 (σ)", "Mode 2 (σ)", mode="markers", title=title, **limits
    )


plots.explore(
    lambda model, shown: clouds(placed(model, shown)),
    model=plots.slider(
        {"PCA": si.PCA(2).fit(training), "LDA": si.LDA().fit(training)},
        "Method",
        start="LDA",
    ),
    shown=plots.slider(
        {"training": training, "held out": held_out}, "Smiles", start="held out"
    ),
    caption="Simulated. Each dot is one smile by one of four people, placed by the real parts "
    "of its first two codes. Switch to PCA and the people run into each other.",
    alt="A scatter plot with four colours of dots, in separate clusters under LDA.",
)

# %% [markdown]
# ## Far apart, and tightly packed
#
# A good direction keeps different people far apart and each person's smiles close together. With $\mathbf{m}_c$ the
# mean of person $c$'s $n_c$ smiles, the scatter *within* people and the scatter *between* them are
#
# $$
# \mathbf{S}_w = \sum_c \sum_{i \in c} (\mathbf{x}_i - \mathbf{m}_c)(\mathbf{x}_i - \mathbf{m}_c)^H, \tag{1}
# $$
#
# $$
# \mathbf{S}_b = \sum_c n_c\,(\mathbf{m}_c - \mathbf{m})(\mathbf{m}_c - \mathbf{m})^H. \tag{2}
# $$
#
# Linear discriminant analysis, after [Fisher](../book/bibliography.md#fisher1938), holds the first fixed and makes the
# second as large as it can:
#
# $$
# \max_{\mathbf{B}} \; \operatorname{tr}(\mathbf{B}^H \mathbf{S}_b \mathbf{B})
# \quad \text{with} \quad \mathbf{B}^H \mathbf{S}_w \mathbf{B} = \mathbf{I}. \tag{3}
# $$
#
# The modes are the leading eigenvectors of $\mathbf{S}_w^{-1}\mathbf{S}_b$. The means of $C$ people span $C - 1$
# directions, so that is how many there are. The names come from the fields' `person` coordinate.

# %%
model = si.LDA().fit(training)
dict(model.transform(held_out).sizes)

# %% [markdown]
# ## Too good to be true
#
# $\mathbf{S}_w$ cannot be inverted as it stands: $n$ smiles give it rank $n - C$, in a space of thousands. The smile
# paper follows [Fisherfaces](../book/bibliography.md#belhumeur1997) and first keeps $n - C$ principal components. That
# makes the inverse exist, but only just. In some of those directions the training smiles happen hardly to vary, LDA
# seizes on exactly those, and the next smile varies in them like any other.
#
# The cure is to trust the estimate less. *Shrinkage* blends it with a sphere of the same size,
#
# $$
# \mathbf{S}_w(\gamma) = (1 - \gamma)\,\mathbf{S}_w + \gamma\,\frac{\operatorname{tr}\mathbf{S}_w}{r}\,\mathbf{I},
# \tag{4}
# $$
#
# where $r$ counts the directions that the training set spans. Start at $\gamma = 0$, the papers' LDA, and compare the
# training smiles with the held-out ones. Then raise it, and watch the mode turn from speckle into part of a smile.

# %% tags=["hide-input"]
amounts = [0, 0.01, 0.1, 0.5, 0.9, 1]
shrunk = {f"{gamma:g}": si.LDA(shrinkage=gamma).fit(training) for gamma in amounts}
places = {
    gamma: {
        "Training smiles": placed(model, training),
        "Held-out smiles": placed(model, held_out),
    }
    for gamma, model in shrunk.items()
}


def show_shrinkage(gamma):
    mode = shrunk[gamma].components[0]
    return [
        *(
            clouds(points, title).update_layout(showlegend=False)
            for title, points in places[gamma].items()
        ),
        plots.colour_field(
            mode / abs(mode).max(),
            "Mode 1",
            limit=0.7,
            unit="of its peak",
            size=170,
        ),
    ]


plots.explore(
    show_shrinkage,
    gamma=plots.slider(list(shrunk), "Shrinkage γ"),
    caption="Simulated. Tight training clusters promise nothing about held-out smiles. At "
    "γ = 1 the variation within people is ignored altogether.",
    alt="Two scatter plots of four people's codes, and the first mode as a colour-coded field.",
)

# %% [markdown]
# By default `si.LDA()` takes $\gamma$ from the training data, by the formula of
# [Ledoit and Wolf](../book/bibliography.md#ledoit2004). Pictures of four people only suggest, so we count errors on
# all twelve, with the protocol of the [next chapter](verification.py). A lower equal error rate is better.


# %% tags=["rough"]
def claims_of(data, model):
    return si.verification_scores(data, model, impostor_groups=4)


published, ours = claims_of(fields, si.LDA(shrinkage=0)), claims_of(fields, si.LDA())
print("No shrinkage against the default, on 240 simulated smiles.")
print(si.compare_claims(published, ours))

# %% [markdown]
# The numbers in brackets are a 95% interval for the difference.
#
# ## Does the complex form help?
#
# The smile paper takes it for granted. The alternative is to lay $u$ and $v$ side by side as twice as many real
# features. The two differ in one assumption. A complex scatter matrix cannot tell a pattern from its quarter turn, so
# it acts as if every training smile had also been seen turned by 90°. That doubles the data if faces move that way, and
# blurs it if they do not. Renaming the `component` dimension hides the field's nature from `smileid`, and gives the
# real version.

# %%
side_by_side = fields.rename(component="part")
print("Complex against real, on the same simulated smiles.")
print(si.compare_claims(ours, claims_of(side_by_side, si.LDA())))

# %% [markdown]
# Twelve people give a wide interval. [Results and benchmarks](../book/results.md) repeats the comparison on
# larger cohorts, and again finds no difference beyond chance. The complex form is a convenient notation; we see no sign
# that it is a better model.
#
# ## What we learned
#
# - LDA looks for directions in which people differ, measured against how much each person varies.
# - With more pixels than smiles, the papers' LDA fits accidents of the training set. Shrinkage repairs it.
# - Judge a supervised method only on samples that it has not seen.
#
# ## Exercises
#
# **Exercise 1.** Give the training smiles random names and fit LDA with a little shrinkage. Do the "people" still
# separate?

# %% tags=["solution"] jupyter={"source_hidden": true}
names = np.random.default_rng(0).permutation(training.person.values)
nonsense = training.assign_coords(person=("sample", names))
plots.figure(
    clouds(placed(si.LDA(shrinkage=0.01).fit(nonsense), nonsense)),
    caption="Simulated, with shuffled names. They still separate, because with more "
    "dimensions than samples any labelling can be separated. The two clusters that overlap "
    "here part along the third mode.",
    alt="Four tight clusters of dots, two of them in one place.",
)

# %% [markdown]
# **Exercise 2.** Keep only some of the modes. How many does LDA need for twelve people?

# %% tags=["solution"] jupyter={"source_hidden": true}
rates = {k: si.error_rates(claims_of(fields, si.LDA(k))) for k in (1, 2, 4, 8)}
pd.DataFrame(
    [[r.eer, *r.eer_interval] for r in rates.values()],
    pd.Index(rates, name="modes"),
    ["simulated EER (%)", "from", "to"],
).mul(100).round().astype(int)

# %% [markdown] tags=["solution"]
# All of them. Each fit here trains on nine people, so it has eight modes, and the error falls each time their number
# doubles. Unlike PCA, LDA has no long tail of modes to discard.
