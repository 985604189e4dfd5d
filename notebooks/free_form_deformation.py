# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # B-splines and free-form deformation
#
# Given a neutral face and a smiling one, how do we find the field between them? Matching each pixel alone is hopeless,
# since one patch of cheek looks like the next. We need a field that has few handles and is smooth by construction.

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
from scipy.interpolate import BSpline

import smileid as si
from smileid import plots

smiles = si.datasets.simulate_smiles(
    n_people=12, n_episodes=12, variation=si.datasets.Variation(head_motion=0), seed=100
)
smile = smiles.isel(sample=1)
bump = BSpline.basis_element([-2, -1, 0, 1, 2], extrapolate=False)
y, x = np.indices(smile.neutral.shape)
steps = np.arange(-16, 17, 4)


def show_drag(right, up, spacing):
    handle, shift = np.array([87.5, 84]), np.array([right, -up])
    weight = np.nan_to_num(
        bump((x - handle[0]) / spacing) * bump((y - handle[1]) / spacing)
    )
    field = shift[:, None, None] * weight
    face = plots.picture(plots.moved(smile.neutral, field), "Drag the yellow point")
    face = face.draggable(handle[0] + steps, handle[1] - steps)
    others = handle + spacing * np.mgrid[-8:9, -8:9].reshape(2, -1).T
    return [
        face.points(others, plots.theme.SKY, 4)
        .lines([[handle, handle + shift]], width=2)
        .points(handle + shift, size=11),
        plots.colour_field(field, "The field", limit=8),
    ]


plots.explore(
    show_drag,
    right=plots.slider(steps, "To the right (px)", start=8),
    up=plots.slider(steps, "Up (px)", start=16),
    spacing=plots.slider([12, 24], "Spacing h (px)"),
    caption="Simulated face. One control point pulls the skin within two spacings of it, and "
    "none beyond. Even the skin right under it follows less than half of the way.",
    alt="A face under a lattice of dots. One dot is pulled away and lifts a mouth corner.",
)

# %% [markdown]
# ## A few handles, a smooth field
#
# A *free-form deformation*, or FFD ([Rueckert et al., 1999](../book/bibliography.md#rueckert1999)), lays a lattice of
# *control points* over the picture, $h$ apart. Each has a displacement $\boldsymbol{\phi}$, and a pixel takes a
# weighted mean of the 4×4 around it. If the pixel lies the fractions $a$ across and $b$ down the cell whose top left
# corner is the point $(m, n)$, then
#
# $$
# \mathbf{d}(\mathbf{p}) = \sum_{k=0}^{3} \sum_{l=0}^{3} B_k(a) \, B_l(b) \, \boldsymbol{\phi}_{m+k-1,\,n+l-1}. \tag{1}
# $$
#
# The weights are the four pieces of the cubic B-spline,
#
# $$
# \begin{aligned}
# B_0(a) &= (1 - a)^3 / 6, & B_1(a) &= (3a^3 - 6a^2 + 4) / 6, \\
# B_3(a) &= a^3 / 6, & B_2(a) &= B_1(1 - a).
# \end{aligned} \tag{2}
# $$
#
# They sum to one, so that moving all the points together just shifts the picture. They also join with no jump in slope
# or curvature, so the field has no kinks.

# %% tags=["hide-input"]
a = np.linspace(0, 1, 41)
pieces = {f"B{'₀₁₂₃'[k]}": (a, bump(a + 1 - k)) for k in range(4)}
plots.figure(
    plots.curves(
        {**pieces, "Sum": (a, sum(weights for _, weights in pieces.values()))},
        "Place a in the cell",
        "Weight",
        height=260,
    ),
    caption="The weights of Eq. 2. As a pixel crosses a cell, the pull passes smoothly from "
    "the points behind it to the points ahead.",
    alt="Two falling curves and two rising curves, whose sum is a level line at one.",
)

# %% [markdown]
# ## Coarse to fine
#
# To place the control points, the smile paper ([Zafeiriou and Pantic, 2011](../book/bibliography.md#zafeiriou2011))
# minimises what is left of the difference between the pictures after warping:
#
# $$
# E_\text{data} = \sum_{\mathbf{p}} r(\mathbf{p})^2, \qquad
# r(\mathbf{p}) = I_1\big(\mathbf{p} + \mathbf{d}(\mathbf{p})\big) - I_0(\mathbf{p}). \tag{3}
# $$
#
# By the chain rule, the gradient for one control point is the sum of $2 r \nabla I_1$ over the pixels that it pulls,
# each with its weight from Eq. 1. But a gradient sees only a pixel or two ahead, and a mouth corner can move ten. So
# we start with 5×7 points, one eye distance apart and anchored between the eyes, and with small, blurred pictures.
# Each level halves the spacing and starts from the field of the level before.

# %%
levels = si.ffd_levels(smile.neutral, smile.apex)
print("Control points:", [level.lattice[0].size for level in levels])

# %% [markdown]
# Step through the levels. Which is the first that can move the two corners of the mouth apart?

# %% tags=["hide-input"]
runs = {
    name: si.ffd_levels(smiles.neutral[at], smiles.apex[at])
    for name, at in {"A": 0, "B": 1, "C": 2}.items()
}


def show_level(number, at):
    level, face = runs["ABC"[at]][number - 1], smiles.isel(sample=at)
    cost = {"Cost": (level.step, 100 * level.cost / level.cost[0])}
    axes = {"x_range": (-0.2, 4.2), "y_range": (0, 105), "height": 200}
    chart = plots.curves(cost, "Step", "Cost (%)", mode="lines+markers", **axes)
    return [
        [
            plots.control_lattice(face.neutral, level, f"{level.lattice[0].size:,} points"),
            plots.colour_field(level.field, "Field", limit=7),
            plots.picture(si.warp(face.apex, level.field), "Apex, pulled back"),
        ],
        [chart.update_xaxes(dtick=1)],
    ]


plots.explore(
    show_level,
    number=plots.slider([1, 2, 3, 4], "Level", start=2),
    at=plots.slider({"A": 0, "B": 1, "C": 2}, "Person", start="B"),
    caption="Simulated. The lattice after each level, its field, and the cost as a share of "
    "that at the level's start. Points that reach no pixel stay where they are.",
    alt="A lattice over a face, a colour-coded field, a warped face and a falling curve.",
)

# %% [markdown]
# The curves are short because each step is a *Gauss–Newton* step. It treats $r$ as linear in the displacements, which
# makes Eq. 3 a quadratic, and heads for the bottom of that.
#
# ## A better match is not a better field
#
# Eq. 3 assumes that everything in the apex was somewhere in the neutral face. Teeth were not, and neither were the
# creases. Let us run it as published and judge it in three ways. The *residual* is Eq. 3 after warping as a share of
# Eq. 3 before, in a box around the face. The *endpoint error* is the mean distance from the true field, which only a
# simulator can give. And we count the fields that [fold](vector_fields.py).

# %%
FACE = {"y": slice(24, 116), "x": slice(24, 104)}


def judge(fields, faces=smiles):
    after, before = (
        ((image - faces.neutral)[FACE] ** 2).sum(["y", "x"])
        for image in (si.warp(faces.apex, fields), faces.apex)
    )
    return {
        "Residual": (after / before).mean().item(),
        "Endpoint error (px)": si.magnitude(fields - faces.field)[FACE].mean().item(),
        "Share that fold": (si.jacobian(fields).min(["y", "x"]) <= 0).mean().item(),
    }


measured = {
    "Published": si.ffd(smiles.neutral, smiles.apex, cost="published"),
    "Guarded": si.ffd(smiles.neutral, smiles.apex),
    "True field": smiles.field,
}
pd.DataFrame({name: judge(fields) for name, fields in measured.items()}).T.round(2)

# %% [markdown]
# On these simulated faces, the published cost matches the pictures better
# than the true field does! It gets there by crushing creases and teeth
# out of sight and by chasing noise across blank skin. The second row is the default of `si.ffd`, which adds two terms:
#
# $$
# E = E_\text{data}
# + \alpha \int \lVert\mathbf{d}_{xx}\rVert^2 + 2 \lVert\mathbf{d}_{xy}\rVert^2 + \lVert\mathbf{d}_{yy}\rVert^2
# + \beta \int \max\!\left(\tfrac14 - J,\, 0\right)^2. \tag{4}
# $$
#
# - **Bending energy**, the first integral, prefers the flattest field that fits. It carries motion from edges across
#   blank skin. Grey levels are divided by the face's own contrast, so that a dim face is not made stiffer for being
#   dim, and $\alpha$ grows with the noise in the picture.
# - **A barrier**, the second, pushes back wherever skin is squeezed below a quarter of its area.
#
# Subscripts in Eq. 4 are second derivatives, and $J$ is the Jacobian determinant.
# Both terms are evaluated on the control points. A penalty can always be outbid, so a last check looks at every
# pixel and smooths the lattice around any fold until none is left.
# Slide from the published cost to ever stiffer guarded ones.

# %% tags=["hide-input"]
few = smiles.isel(sample=[0, 1, 2])
choices = {"Published": measured["Published"]} | {
    f"α × {factor:g}": si.ffd(few.neutral, few.apex, bending=factor)
    for factor in (0.1, 1, 10, 100, 1000)
}


def show_cost(fields, at):
    field, area = fields[at], si.jacobian(fields[at])
    folded = np.argwhere(area.values <= 0)[:, ::-1]
    return [
        plots.colour_field(few.field[at], "True field", limit=7),
        plots.colour_field(field, "Measured", limit=7),
        plots.scalar_map(area, "Area J", limits=(0, 2), diverging=True).points(
            folded, "black", 2.5
        ),
        f"Endpoint error: {si.magnitude(field - few.field[at])[FACE].mean():.1f} px.",
    ]


plots.explore(
    show_cost,
    fields=plots.slider(choices, "Cost"),
    at=plots.slider({"A": 0, "B": 1, "C": 2}, "Person", start="B"),
    caption="Simulated. Black marks a fold. With too little bending energy the field is "
    "blotchy, and with too much it cannot follow the lips.",
    alt="A smooth true field, a measured field, and a map of how much each patch grows.",
)

# %% [markdown]
# Even the best setting leaves an error, as creases that darken still look like motion. On these drawn faces a field
# somewhat stiffer than the default is the truer one.

# %% [markdown] tags=["needs-london"]
# ## On real faces
#
# Here is our version of the smile paper's Figure 1, on photos from the London set
# ([DeBruine and Jones, 2017](../book/bibliography.md#debruine2017), CC BY 4.0). Switch between the costs.

# %% tags=["hide-input"]
london = si.datasets.load_london().isel(sample=[3, 20, 40, 60, 75])
real = {
    cost.title(): si.ffd(london.neutral, london.apex, cost=cost)
    for cost in ("guarded", "published")
}


def show_real(at, fields):
    return [
        plots.picture(london.neutral[at], "Neutral"),
        plots.picture(london.apex[at], "Apex"),
        plots.picture(london.neutral[at], "Field").arrows(fields[at], step=6),
        plots.colour_field(fields[at], "Colour-coded", limit=10),
    ]


plots.explore(
    show_real,
    at=plots.slider({str(p): at for at, p in enumerate(london.person.values)}, "Person"),
    fields=plots.slider(real, "Cost"),
    caption="Real, posed smiles from the London set. The paper's own figure shows "
    "spontaneous smiles from recordings that we do not have.",
    alt="A neutral photo, a smiling photo, and the field between them in arrows and colours.",
)

# %% [markdown]
# [102 real smiles](real_smiles.py) measures the whole set, and [Results and benchmarks](../book/results.md) compares
# the FFD with other registration programs.
#
# ## What we learned
#
# - A lattice of control points and cubic B-splines give a smooth field with few unknowns.
# - Working from coarse to fine finds motions that are too large for a gradient to see.
# - The lowest residual does not mark the truest field. Bending energy makes the field more accurate, and folds need a
#   guard of their own.
#
# ## Exercises
#
# **Exercise 1.** The smile paper prints $B_1$ with $+6a^2$. Show that this must be a slip: what would happen if every
# control point moved 1 px to the right?

# %% tags=["solution"] jupyter={"source_hidden": true}
misprinted = sum(weights for _, weights in pieces.values()) + 12 * a**2 / 6
plots.say(
    f"Along a row the weights would sum to anything from {misprinted.min():.0f} to "
    f"{misprinted.max():.0f}, so a plain shift would tear the picture at every cell's edge."
)

# %% [markdown]
# **Exercise 2.** The paper says both that it stops at a spacing of a quarter of the eye distance and that it has 1,617
# points. Those are different levels. Compare all four with `points=`. Does the last one pay?

# %% tags=["solution"] jupyter={"source_hidden": true}
pd.DataFrame(
    {
        f"{points:,} points": judge(si.ffd(smiles.neutral, smiles.apex, points=points))
        for points in (35, 117, 425, 1617)
    }
).T.round(2)

# %% [markdown] tags=["solution"]
# A quarter of the eye distance gives 425 points. On these drawn faces the last level lowers the residual but *raises*
# the error, because much of what it fits is a change of shading. It is the default because it explains real photos
# far better: see [Results and benchmarks](../book/results.md).
#
# **Exercise 3.** Dim both pictures to a fifth of their brightness. Then dim only the apex, as a camera's automatic
# exposure might. What happens to each cost's endpoint error? Count anything over 10 px as 10.

# %% tags=["solution"] jupyter={"source_hidden": true}
lights = {"As drawn": (1, 1), "Both dimmed": (0.2, 0.2), "Apex at 70%": (1, 0.7)}
pd.DataFrame(
    {
        cost.title(): {
            name: judge(si.ffd(first * few.neutral, second * few.apex, cost=cost), few)[
                "Endpoint error (px)"
            ]
            for name, (first, second) in lights.items()
        }
        for cost in ("published", "guarded")
    }
).clip(upper=10).round(1)

# %% [markdown] tags=["solution"]
# Dimming both changes nothing. Dimming one sends the published cost hunting for brighter skin, while the guarded cost
# first matches the two exposures.
