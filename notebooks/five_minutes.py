# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A smile in five minutes
#
# Suppose that you may not look at a face, only at how it moves. Could you still tell who is smiling?

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

import smileid as si
from smileid import plots

smiles = si.datasets.simulate_smiles(n_people=12, n_episodes=120, seed=100)
people = np.unique(smiles.person)


def episode_of(person, number):
    """The position of one person's first, second, ... smile."""
    return np.flatnonzero(smiles.person == person)[number - 1]


def show_smile(person, number):
    smile = smiles.isel(sample=episode_of(person, number))
    return [
        plots.picture(smile.neutral, "Neutral"),
        plots.picture(smile.apex, "Apex"),
        plots.colour_field(smile.field, "True motion", limit=7),
    ]


plots.explore(
    show_smile,
    person=plots.slider(people[:6], "Person", start=people[1]),
    number=plots.slider(range(1, 6), "Smile"),
    caption="Simulated. A face at rest, the same face at the height of a smile, and the motion "
    "of the skin between them. Hue gives the direction, and deeper colour a longer way.",
    alt="Two grey faces, one neutral and one smiling, and a map with a coloured patch on each "
    "cheek.",
)

# %% [markdown]
# Step through one person's smiles, then change the person. No two smiles are the same, yet each person keeps a pattern.
# This chapter measures that pattern and uses it to check who someone is. The rest of the book takes each step slowly.
#
# ## Two pictures in, a field out
#
# A smile is described by two frames: the *neutral* face $I_0$ and the *apex* $I_1$, where the smile is at its height.
# For each pixel $\mathbf{p}$ of the neutral face we ask where that patch of skin has gone. The answer is a *field* of
# displacements $\mathbf{d} = (u, v)$ such that
#
# $$
# I_0(\mathbf{p}) \approx I_1\big(\mathbf{p} + \mathbf{d}(\mathbf{p})\big). \tag{1}
# $$
#
# The figure above showed the simulator's own fields. From here on we use only its pictures, as we would a camera's.
# One line undoes the movement of the head, and one finds the smooth field that best satisfies Eq. 1.

# %%
apex = si.remove_head_motion(smiles.neutral, smiles.apex)
fields = si.ffd(smiles.neutral, apex)
dict(fields.sizes)

# %% [markdown]
# If the field is right, it can take the smile back off. Slide from none of the field to all of it, and watch the
# difference from the neutral face fade.


# %% tags=["hide-input"]
def show_warp(share, person):
    at = episode_of(person, 1)
    undone = si.warp(apex[at], share * fields[at])
    return [
        plots.picture(smiles.neutral[at], "Measured field").arrows(share * fields[at]),
        plots.picture(undone, "Apex, pulled back"),
        plots.scalar_map(abs(undone - smiles.neutral[at]), "Difference", limits=(0, 0.3)),
    ]


plots.explore(
    show_warp,
    share=plots.slider(np.linspace(0, 1, 6), "Share of the field", start=1),
    person=plots.slider(people[:4], "Person", start=people[1]),
    caption="Simulated faces, measured fields. Most of what remains at the end no motion can "
    "explain: teeth and creases that the neutral face does not have.",
    alt="Arrows on a neutral face, a smiling face warped back to neutral, and a mostly dark "
    "map of their difference.",
)

# %% [markdown]
# ## How alike are two smiles?
#
# Write each displacement as one complex number, $z = u + jv$, and stack a field's pixels into a long vector
# $\mathbf{x}$. Everyone's cheeks rise, so first take off the average smile $\mathbf{m}$. Then keep a few directions,
# the columns of $\mathbf{B}$, to get a short *code* $\mathbf{y} = \mathbf{B}^H(\mathbf{x} - \mathbf{m})$. Two smiles
# are alike if their codes point the same way:
#
# $$
# s = \frac{\operatorname{Re}(\mathbf{y}_1^H \mathbf{y}_2)}{\lVert\mathbf{y}_1\rVert \, \lVert\mathbf{y}_2\rVert}.
# \tag{2}
# $$
#
# Here $^H$ is the conjugate transpose, and the *score* $s$ is 1 for a perfect match.
# Which directions should we keep? [PCA](complex_pca.py) keeps those in which
# smiles vary most, and [LDA](complex_lda.py) those in which *people* differ most. To compare them fairly, each is
# trained on some smiles and scored on others. A held-out smile claims to be its owner, a *genuine* claim, and smiles
# of a person left out of training claim to be everyone else, as *impostors*.

# %%
claims = {
    "PCA": si.verification_scores(fields, si.PCA(n_components=20)),
    "LDA": si.verification_scores(fields, si.LDA()),
}
pd.DataFrame(
    {method: table.groupby("genuine").score.mean() for method, table in claims.items()}
).set_axis(["Mean impostor score", "Mean genuine score"]).round(2)

# %% [markdown]
# ## Accept or reject
#
# A claim is accepted if its score reaches a threshold $\tau$. Set it low and impostors get in; set it high and the
# right people are turned away. Find the threshold at which the two mistakes are equally common, for each method.

# %% tags=["hide-input"]
plots.explore(
    plots.score_heaps,
    threshold=plots.slider(np.linspace(0, 0.95, 20), "Threshold τ", start=0.5),
    claims=plots.slider(claims, "Method", start="LDA"),
    caption="Simulated. Claims to the right of the dotted line are accepted. Where the two "
    "heaps overlap, every threshold makes mistakes.",
    alt="Two overlapping histograms of scores, impostors lower and genuine claims higher.",
)

# %% [markdown]
# The error rate at that balance is the *equal error rate*, or EER. Guessing would give 50%.

# %%
for method, table in claims.items():
    rates = si.error_rates(table)
    low, high = rates.eer_interval
    print(f"{method}: EER {rates.eer:.0%}, with a 95% interval of {low:.0%} to {high:.0%}")

# %% [markdown]
# The intervals are wide because a dozen people are few. The people are also simulated, so these rates say how the
# methods behave, not how distinctive real smiles are. [102 real smiles](real_smiles.py) turns to photographs, and
# [Is it really motion?](really_motion.py) shows that rates like these owe more to the shape and looks of a face than
# to its way of smiling.
#
# ## What we learned
#
# - Two pictures of a face give a field: a displacement at every pixel.
# - A subspace turns the field into a short code, and two codes give a score.
# - A threshold on the score trades one kind of mistake for the other. The EER sums that up in one number, which means
#   little without its interval.
# - A measured field carries the face as well as its motion, so a low EER does not show that the smile is personal.
#
# ## Exercises
#
# **Exercise 1.** Shuffle the names, so that they say nothing about the smiles. What EER do you expect? Check it.

# %% tags=["solution"] jupyter={"source_hidden": true}
names = np.random.default_rng(0).permutation(fields.person.values)
shuffled = si.verification_scores(fields.assign_coords(person=("sample", names)), si.LDA())
plots.say(
    f"The EER is {si.error_rates(shuffled).eer:.0%}, about that of guessing. A much lower rate "
    "would mean that the test smiles had leaked into training."
)

# %% [markdown]
# **Exercise 2.** How much of the result is the simulator's doing? `Variation(episode=...)` sets how much one person's
# smiles differ from each other. Halve it and double it, using the true fields, and find the EER of LDA.

# %% tags=["solution"] jupyter={"source_hidden": true}
for amount in (0.5, 1, 2):
    variation = si.datasets.Variation(episode=amount)
    cohort = si.datasets.simulate_smiles(
        12, 120, variation=variation, seed=100, images=False
    )
    rates = si.error_rates(si.verification_scores(cohort.field, si.LDA()))
    low, high = rates.eer_interval
    print(f"Variation {amount}: EER {rates.eer:.0%} ({low:.0%} to {high:.0%})")

# %% [markdown] tags=["solution"]
# The rate follows a number that we chose. A simulated cohort can compare two methods, but it cannot tell us the error
# rate on real people.
