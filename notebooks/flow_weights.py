# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Flow weights and weighted subspaces
#
# You have one calm photo of each person, and someone turns up screaming. Can the motion between two pictures tell you
# which parts of the face still deserve your trust?

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

import smileid as si
from smileid import plots

frame = si.Frame(height=116, width=84, eye_distance=48, eye_row=18)
faces = si.datasets.simulate_expressions(40, n_sessions=1, frame=frame, seed=100).image
gallery, probes = faces[faces.expression == "neutral"], faces[faces.expression == "scream"]
pca = si.PCA().fit(gallery)
RULES = ["none", "published", "pixel"]
distances = {rule: si.expression_distances(gallery, probes, pca, rule) for rule in RULES}
ranks = {rule: si.probe_ranks(distances[rule]) for rule in RULES}

hardest = np.argsort(-ranks["none"]["rank"].values, kind="stable")[:3]
rivals = distances["none"][hardest].argmin("gallery").values
plots.explore(
    plots.WeightingSteps(gallery, probes[hardest], pca),
    probe=plots.slider(
        {probes.person.values[at]: i for i, at in enumerate(hardest)}, "Probe"
    ),
    face=plots.slider(
        {gallery.person.values[at]: at for at in [*hardest, *rivals]}, "Gallery face"
    ),
    weighting=plots.slider(RULES, "Weighting", start="pixel"),
    caption="Simulated. From a pair of faces to a flow, to weights on pixels, to weights on modes, "
    "to a ranking of 40 people. The probes are the three that unweighted PCA ranks worst.",
    alt="A neutral and a screaming face, a flow that is strong over the jaw, a weight map that is "
    "dark there, a bar for each mode, and six gallery faces in order of distance.",
)

# %% [markdown]
# The known faces are the *gallery* and the newcomer is the *probe*. Step through the three weightings and watch where
# the probe's own person, outlined in green, lands. This chapter builds the rule that
# [Zhang and Martínez (2004)](../book/bibliography.md#zhang2004) published, finds that it fails on our data, and repairs
# it.
#
# ## An expression moves a face through the subspace
#
# Stack a face's pixels into a vector, and let the columns of $\mathbf{B}$ be a few basis images, the *modes*. The usual
# way to identify a probe $\mathbf{t}$ is to take the gallery face $\mathbf{g}_i$ whose code is nearest:
#
# $$
# D_i = \big\lVert \mathbf{B}^\top (\mathbf{g}_i - \mathbf{t}) \big\rVert. \tag{1}
# $$
#
# Modes learnt from calm faces have never seen an open mouth, so they read it as a change of person. If the scream
# pushes the probe mainly along one mode, we could listen less to that mode. Below, change the weight of mode 1 until
# the ring around the probe touches the right person first.

# %% tags=["hide-input"]
RATIOS = 2.0 ** np.arange(-3, 4)
for start in range(len(gallery) - 3):  # look for a mistake that some weights would mend
    group = slice(start, start + 4)
    plane, names = si.PCA(2).fit(gallery[group]), gallery.person.values[group]
    known = plane.transform(gallery[group]).values
    moved = plane.transform(probes[group]).values
    across, up = (known - moved[:, None]).T
    right = np.hypot(RATIOS[:, None, None] * across, up).argmin(axis=1) == range(4)
    astray = names[~right[RATIOS == 1][0] & right.any(axis=0)]
    if len(astray):
        break


def show_plane(who, ratio):
    weights = np.array([ratio, 1])
    gaps = np.linalg.norm(weights * (known - moved[who]), axis=1)
    angles = np.linspace(0, 2 * np.pi, 121)
    ring = moved[who] + gaps.min() * np.stack([np.cos(angles), np.sin(angles)], 1) / weights
    reach = 1.3 * abs(np.concatenate([known, moved])).max(axis=0)
    chart = plots.curves(
        {"As far as the nearest": ring.round(2).T},
        "Mode 1",
        "Mode 2",
        x_range=(-reach[0], reach[0]),
        y_range=(-reach[1], reach[1]),
    )
    for name, points, text in [
        ("Neutral", known, names),
        ("Scream", moved[[who]], names[[who]]),
    ]:
        x, y = points.round(2).T
        chart.add_scatter(
            x=x,
            y=y,
            name=name,
            text=text,
            mode="markers+text",
            textposition="top center",
            marker_size=11,
        )
    return [chart, f"The scream of {names[who]} is taken for {names[gaps.argmin()]}."]


plots.explore(
    show_plane,
    who=plots.slider(
        dict(zip(names, range(4), strict=True)), "Who screams", start=astray[0]
    ),
    ratio=plots.slider(RATIOS, "Weight of mode 1", start=1),
    caption="Simulated. Four neutral faces in the plane of their first two modes, and one scream. "
    "The group was picked because it holds a mistake that weights can mend.",
    alt="Four labelled points, a fifth for the probe, and an ellipse around it that touches one.",
)

# %% [markdown]
# ## Three choices of basis
#
# [PCA](complex_pca.py) keeps the directions in which faces vary most, and [LDA](complex_lda.py) those in which people
# differ most, for which it needs several pictures of each. *Independent component analysis* (ICA) starts from
# *whitened* PCA codes, each scaled to unit variance,
# and looks for the mixture whose parts are as independent as possible, by the Infomax rule of
# [Bell and Sejnowski (1995)](../book/bibliography.md#bell1995). The paper does not say which of
# [Bartlett's (2001)](../book/bibliography.md#bartlett2001) two architectures it used. The first makes the basis images
# independent and the second the codes.

# %%
calmer = faces[faces.expression != "scream"]
models = {
    "PCA": si.PCA(20).fit(calmer),
    "LDA": si.LDA(20).fit(calmer),
    "ICA, architecture 1": si.ICA(20, architecture=1).fit(calmer),
    "ICA, architecture 2": si.ICA(20, architecture=2).fit(calmer),
}

# %% tags=["hide-input"]
plots.explore(
    lambda model: [
        plots.scalar_map(mode, f"Mode {number}", diverging=True, bar=False, size=120)
        for number, mode in enumerate(model.components[:6], 1)
    ],
    model=plots.slider(models, "Subspace"),
    caption="Simulated. Six modes of each subspace: red is positive, blue negative.",
    alt="Six ghostly face patterns in red and blue.",
)

# %% [markdown]
# Most modes spread over the whole face, with both signs. Remember that; it is about to matter. Note also that turning
# a basis changes no distance in Eq. 1, so an ICA that only rotates whitened codes identifies exactly as whitened PCA
# does. Its axes start to count once each has a weight of its own.
#
# ## The published rule
#
# Which modes has the expression spoilt? The paper asks [optical flow](optical_flow.py). Let $\mathbf{d}_i$ be the flow
# from gallery face $i$ to the probe. A pixel gets more weight the less it moves (the paper's Eq. 2 and 3):
#
# $$
# w_i(\mathbf{p}) = d_{\max} - \lVert \mathbf{d}_i(\mathbf{p}) \rVert. \tag{2}
# $$
#
# We read $d_{\max}$ as one number, the longest flow at any pixel of any gallery face. The weight map is then projected
# like a picture, which gives each mode a weight (its Eq. 4), and the nearest face under those weights wins (its Eq. 1
# and 5):
#
# $$
# \hat{\mathbf{w}}_i = \mathbf{B}^\top \mathbf{w}_i, \qquad
# D_i = \big\lVert \hat{\mathbf{w}}_i \odot \mathbf{B}^\top (\mathbf{g}_i - \mathbf{t}) \big\rVert. \tag{3}
# $$
#
# The sign $\odot$ multiplies element by element. Here it is for one probe, checked against the library's answer.

# %%
probe, modes = probes.values[0], pca.components.values
lengths = si.magnitude(si.optical_flow(gallery, probe)).values
weights = lengths.max() - lengths
on_modes = np.einsum("kyx,iyx->ik", modes, weights)
gaps = np.einsum("kyx,iyx->ik", modes, gallery.values - probe)

published = si.expression_distances(gallery, probe, pca, weighting="published")
np.allclose(published, np.linalg.norm(on_modes * gaps, axis=1), rtol=1e-3)

# %% [markdown]
# Does it help? Each of the simulated people screams once.


# %% tags=["hide-input"]
def summary(ranks):
    """Errors, and the share identified with its 95% interval over people."""
    table = si.accuracy(ranks).set_index("method").rename_axis(None)
    rates = (100 * table[["accuracy", "low", "high"]]).round().astype(int)
    return table[["errors", "probes"]].join(
        rates.set_axis(["identified (%)", "from", "to"], axis=1)
    )


summary(pd.concat([ranks["none"], ranks["published"]]))

# %% [markdown]
# ## Why it does harm
#
# A weight on a mode ought to say how much of that mode lies on still skin. Eq. 3 instead measures how the mode
# *correlates* with the weight map. Take a face that does not move at all, so that every pixel has the same weight.
# Then $\hat{\mathbf{w}}$ is just the sum of each mode's pixels: large for a mode that brightens the whole picture, and
# near zero for one whose red and blue parts cancel, however well it tells people apart.

# %% tags=["hide-input"]
still, number = abs(modes.sum(axis=(1, 2))), np.arange(len(modes)) + 1
shown = {"A scream": abs(on_modes[0]), "No motion at all": still}
plots.figure(
    plots.curves(
        {
            name: (number, (values / values.mean()).round(2))
            for name, values in shown.items()
        },
        "Mode",
        "Published weight ÷ mean",
        mode="lines+markers",
    ),
    caption="Simulated. The published weights for a scream, and for a face that keeps still.",
    alt="Two nearly identical curves, with a tall spike at the first mode.",
)

# %% tags=["hide-input"]
shares = np.sort((on_modes * gaps) ** 2, axis=1)
plots.say(
    f"The two curves correlate at {np.corrcoef(*shown.values())[0, 1]:.2f}, so the weights say little "
    f"about the scream. For the typical gallery face, a single one of the {len(modes)} modes supplies "
    f"{np.median(shares[:, -1] / shares.sum(axis=1)):.1%} of the squared distance."
)

# %% [markdown]
# That mode is overall brightness, so the rule ends up sorting people by little more than how light their picture is.
#
# There is a second flaw. The weights are not scaled, so a gallery face that has to move a long way to meet the probe
# gets small weights, and with them a small distance. The rule rewards a bad fit.
#
# ## The repair
#
# The idea was sound: trust what kept still. So apply the weights where they were measured, on the pixels, and project
# afterwards. Give each pair's weights a mean of 1, so that no face gains by moving:
#
# $$
# D_i = \big\lVert \mathbf{B}^\top \big(\mathbf{w}_i \odot (\mathbf{g}_i - \mathbf{t})\big) \big\rVert, \qquad
# w_i(\mathbf{p}) \propto \frac{1}{\bar{d}_i^{\,2} + \lVert \mathbf{d}_i(\mathbf{p}) \rVert^2}. \tag{4}
# $$
#
# Here $\bar{d}_i$ is the pair's mean flow length. We use it in place of $d_{\max}$ because a single wild vector sets a
# maximum, and then leaves Eq. 2 nearly flat.

# %%
pixel = si.expression_distances(gallery, probes, pca, weighting="pixel")
summary(pd.concat([ranks["none"], ranks["published"], si.probe_ranks(pixel)]))

# %% [markdown] tags=["needs-london"]
# ## On real smiles
#
# The London set ([DeBruine and Jones, 2017](../book/bibliography.md#debruine2017), CC BY 4.0) has a neutral and a
# smiling photo of 102 people. We crop from brow to chin, so that hair and background cannot help. The form of the
# weights in Eq. 4 was chosen on the first 51 people, so the others are counted apart.

# %%
london = si.datasets.load_london(frame=si.Frame(104, 84, eye_distance=48, eye_row=18))
real = pd.concat(
    si.probe_ranks(si.expression_distances(london.neutral, london.apex, si.PCA(), rule))
    for rule in RULES
)
halves = {"First 51": real[real.probe < 51], "Last 51": real[real.probe >= 51]}
pd.concat({name: summary(half) for name, half in halves.items()})

# %% tags=["hide-input"]
gain = si.compare_ranks(halves["Last 51"], "pixel", "none").iloc[0]
plots.say(
    f"Among the last 51, pixel weights mend {gain.only_first} errors and cause {gain.only_second}: a "
    f"gain of {100 * gain.difference:.0f} points, with an interval of {100 * gain.low:.0f} to "
    f"{100 * gain.high:.0f}. So few errors leave its size uncertain."
)

# %% [markdown]
# ## What we learned
#
# - Flow shows which pixels an expression has moved, without knowing what the expression is.
# - Projecting a weight map onto a subspace does not tell which modes are spoilt. Read literally, the published rule
#   leaves PCA far worse off than no weights. The paper used other faces and another implementation of the flow, so this
#   does not refute its figures.
# - Weighting the pixels first, with weights of mean 1, does what was intended.
#   [Leave one expression out](leave_one_out.py) tests it harder, and finds something better still.
#
# ## Exercises
#
# **Exercise 1.** Remove only the second flaw: scale each $\hat{\mathbf{w}}_i$ of Eq. 3 to length 1. Is that enough?

# %% tags=["solution"] jupyter={"source_hidden": true}
found = 0
for at, probe in enumerate(probes.values):
    lengths = si.magnitude(si.optical_flow(gallery, probe)).values
    on_modes = np.tensordot(lengths.max() - lengths, modes, ([1, 2], [1, 2]))
    on_modes /= np.linalg.norm(on_modes, axis=1, keepdims=True)
    gaps = np.tensordot(gallery.values - probe, modes, ([1, 2], [1, 2]))
    found += np.linalg.norm(on_modes * gaps, axis=1).argmin() == at
plots.say(
    f"It still misses {len(probes) - found} of {len(probes)}: the projection is the fault."
)

# %% [markdown]
# **Exercise 2.** A scream mostly moves the jaw, so why not drop the flow and keep only the upper half of every
# picture? Try it. What does that assume?

# %% tags=["solution"] jupyter={"source_hidden": true}
upper = si.expression_distances(gallery[:, :58], probes[:, :58], si.PCA(), "none")
summary(pd.concat([ranks["none"], ranks["pixel"], si.probe_ranks(upper, "upper half")]))

# %% [markdown] tags=["solution"]
# A fixed mask is a fair rival, and far cheaper. It assumes that we know beforehand which part will change. Anger
# moves the brows and leaves the jaw alone, and there the same mask would keep the wrong half.
