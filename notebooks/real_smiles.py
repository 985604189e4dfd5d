# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown] tags=["needs-london"]
# # 102 real smiles
#
# Drawn faces move as their simulator tells them to. What do real smiles look like as fields, and how do they differ
# from one person to the next?

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

import smileid as si
from smileid import plots

FACE = {"y": slice(24, 116), "x": slice(24, 104)}
london = si.datasets.load_london()
fields = si.ffd(london.neutral, london.apex)
size = si.magnitude(fields)[FACE].quantile(0.95, ["y", "x"]).values
by_size = np.argsort(size)


def show_smile(at, share):
    field = share * fields[at]
    return [
        plots.picture(london.neutral[at], "Neutral"),
        plots.picture(
            plots.moved(london.neutral[at], field), "Neutral, moved by the field"
        ),
        plots.picture(london.apex[at], "The real smile"),
        plots.colour_field(fields[at], "Field", limit=10),
    ]


plots.explore(
    show_smile,
    at=plots.slider(
        {str(london.person.values[at]): at for at in (3, 7, 20, 31, 40, 45, 60, 75)},
        "Person",
    ),
    share=plots.slider([0, 0.5, 1], "Share of the field", start=1),
    caption="Real: the London set (DeBruine and Jones, CC BY 4.0). The second picture holds "
    "only the neutral photo's pixels, so it shows what "
    "the field knows of the smile. No field can add teeth.",
    alt="A neutral photo, the same photo bent into a smile, the smiling photo, and the field.",
)

# %% [markdown]
# ## From photos to fields
#
# The Face Research Lab London Set ([DeBruine and Jones, 2017](../book/bibliography.md#debruine2017), CC BY 4.0) has
# one neutral and one smiling photo of each sitter. `si.datasets.load_london()` [aligns](faces.py) each pair, and
# `si.ffd(london.neutral, london.apex)` [measures](free_form_deformation.py) them all.
#
# Nobody knows the true fields, so we can only check what is in the pictures: that no field folds, and that the
# *residual* is small. It is the share of the squared difference that warping leaves, in a box around the face:
#
# $$
# R = \frac{\sum_{\mathbf{p}} \big(I_1(\mathbf{p} + \mathbf{d}) - I_0(\mathbf{p})\big)^2}
# {\sum_{\mathbf{p}} \big(I_1(\mathbf{p}) - I_0(\mathbf{p})\big)^2}. \tag{1}
# $$

# %%
after, before = (
    ((image - london.neutral)[FACE] ** 2).sum(["y", "x"])
    for image in (si.warp(london.apex, fields), london.apex)
)
residual = (after / before).values
folds = (si.jacobian(fields) <= 0).any(["y", "x"])
plots.say(
    f"Of {len(fields)} fields, {folds.sum().item()} fold. The mean residual is "
    f"{residual.mean():.2f}, and {residual[by_size[-34:]].mean():.2f} in the third "
    f"of the sitters with the largest smiles."
)

# %% [markdown]
# We take a smile's *size* to be the length that one in twenty of the face's arrows exceeds. Go from the faintest smiles
# to the broadest, and look for what the fields share and what they do not.


# %% tags=["hide-input"]
def show_sheet(first):
    chosen = by_size[first : first + 6]
    return [
        [plots.picture(london.apex[at]) for at in chosen],
        [plots.colour_field(fields[at], limit=10, wheel=at == chosen[0]) for at in chosen],
    ]


plots.explore(
    show_sheet,
    first=plots.slider(
        {f"{at + 1}–{at + 6}": at for at in range(0, len(fields), 6)},
        "Rank by size",
        start="49–54",
    ),
    columns=6,
    caption="Real. Every smile in the set, six at a time. Colour at the edges is hair, ears "
    "and shoulders, which moved between the two photos.",
    alt="Six smiling faces above their colour-coded fields.",
)

# %% [markdown]
# ## The mean smile
#
# Every face has its pupils in the same place, so fields can be averaged pixel by pixel. Each smile $\mathbf{x}_i$ is
# then the mean plus something of its own, and the *spread* at a pixel says how much that is:
#
# $$
# \mathbf{m} = \frac{1}{n} \sum_i \mathbf{x}_i, \qquad
# \sigma(\mathbf{p})^2 = \frac{1}{n} \sum_i \big|z_i(\mathbf{p}) - m(\mathbf{p})\big|^2. \tag{2}
# $$

# %%
z = si.to_complex(fields)
mean_face, mean_smile, spread = (
    london.neutral.mean("sample"),
    z.mean("sample"),
    z.std("sample"),
)
plots.say(
    f"The median smile has a size of {np.median(size):.0f} px, where the pupils are 48 px "
    f"apart. The mean smile's longest arrow is {abs(mean_smile).max():.0f} px."
)

# %% tags=["hide-input"]
plots.explore(
    lambda amount: [
        plots.picture(plots.moved(mean_face, amount * mean_smile), "The mean face"),
        plots.picture(mean_face, "The mean smile").arrows(amount * mean_smile, step=6),
        plots.scalar_map(spread, "Spread σ", limits=(0, 5), unit="px"),
    ],
    amount=plots.slider(np.linspace(-1, 2, 7), "Times the mean", start=1),
    caption="Real, averaged. The corners of the mouth go up and out and the chin drops. "
    "People differ most around the mouth, and at the picture's edges.",
    alt="A blurred average face that smiles, its arrows, and a map that is bright at the mouth.",
)

# %% [markdown]
# ## The ways in which smiles differ
#
# [Complex PCA](complex_pca.py) finds the few patterns, or *modes* $\mathbf{b}_k$, that best describe the departures
# from the mean. We fit it inside the face's box, or it would spend modes on hair. A mode enters a smile with a complex
# weight, so it has an amplitude $a$, in standard deviations $\sqrt{\lambda_k}$, and a phase $\varphi$:
#
# $$
# \mathbf{x} = \mathbf{m} + a \sqrt{\lambda_k} \, e^{j\varphi} \, \mathbf{b}_k. \tag{3}
# $$

# %%
model = si.PCA().fit(fields[FACE])
codes = model.transform(fields[FACE])
explained = (model.variance.cumsum() / model.variance.sum()).values
plots.say(
    f"The first mode holds about {10 * round(10 * explained[0])}% of the variance, and the first "
    f"ten hold about {10 * round(10 * explained[9])}%."
)

# %% [markdown]
# Choose a mode, then turn its phase. The chart marks your smile among the sitters' own weights on that mode. Where is
# the first mode a broader or a fainter smile, and where is it a face that nobody made?


# %% tags=["hide-input"]
def show_mode(mode, amplitude, phase):
    deviation = np.sqrt(model.variance.values[mode])
    weight = amplitude * np.exp(1j * np.radians(phase))
    change = weight * deviation * model.components.values[mode]
    sitters = (codes.values[:, mode] / deviation).round(2)
    chart = plots.curves(
        {"Sitters": (sitters.real, sitters.imag), "Yours": ([weight.real], [weight.imag])},
        "Real part (σ)",
        "Imaginary part (σ)",
        mode="markers",
        x_range=(-3.5, 3.5),
        y_range=(-3.5, 3.5),
    )
    face = plots.moved(mean_face[FACE], mean_smile[FACE].values + change)
    return [
        plots.picture(face, "Mean smile + mode", size=190),
        plots.colour_field(change, "The mode alone", limit=6, size=190),
        chart.update_traces(marker_size=13, selector={"name": "Yours"}),
    ]


plots.explore(
    show_mode,
    mode=plots.slider({str(mode + 1): mode for mode in range(4)}, "Mode"),
    amplitude=plots.slider([0, 1, 2], "Amplitude a (σ)", start=1),
    phase=plots.slider(range(0, 360, 45), "Phase φ (°)", start=315),
    caption="Real modes on the average face. The phase turns all of a mode's arrows together.",
    alt="An average face with a changing smile, the mode in colour, and a cloud of points.",
)

# %% [markdown]
# ## What these photos cannot tell us
#
# The smiles differ, but that does not make them signatures. A signature must also *repeat*, and with one smile a person
# we cannot see whether it does. The smiles are posed, where the smile paper's were spontaneous. A slight nod between
# the photos stays in the field, and so do the face's own shape and looks. On simulated faces, as
# [Is it really motion?](really_motion.py) shows, those count for more than smiling style. To test repetition, bring
# [your own recordings](own_recordings.py).
#
# ## What we learned
#
# - On real photos, a field that never folds explains most of the squared difference a smile makes.
# - Real smiles share one pattern, and a few modes describe much of how they depart from it.
# - One smile a person shows variety, not identity.
#
# ## Exercises
#
# **Exercise 1.** Is the first mode simply "more smile"? Compare it with the mean smile by the magnitude of their
# complex correlation, and do the same for the next three.

# %% tags=["solution"] jupyter={"source_hidden": true}
direction = mean_smile[FACE].values / np.linalg.norm(mean_smile[FACE])
pd.Series(
    {f"Mode {k + 1}": float(abs(np.vdot(model.components[k], direction))) for k in range(4)}
).round(1).to_frame("Likeness to the mean smile").T

# %% [markdown] tags=["solution"]
# Very nearly: what differs most between sitters is how broadly they smile. The shape of a smile lies in later modes.

# %% [markdown]
# **Exercise 2.** The shares of variance above were measured on the very smiles that made the modes. Fit ten modes to
# the first 51 people. How much of the other 51 people's variance do they explain?

# %% tags=["solution"] jupyter={"source_hidden": true}
seen, unseen = z[FACE][:51], z[FACE][51:]
half = si.PCA(n_components=10).fit(seen)


def share_explained(smiles):
    whole = (abs(smiles - seen.mean("sample")) ** 2).sum()
    return 5 * round(20 * float((abs(half.transform(smiles)) ** 2).sum() / whole))


plots.say(
    f"About {share_explained(seen)}% for the people whom the modes were fitted to, and about "
    f"{share_explained(unseen)}% for the others. Modes always flatter their own data."
)
