# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Vector fields and their complex form
#
# A smile moves every patch of skin a little way in some direction. How do we write that down, so that smiles can be
# drawn, added and compared?

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

import smileid as si
from smileid import plots

smiles = si.datasets.simulate_smiles(
    n_people=3, n_episodes=3, variation=si.datasets.Variation(head_motion=0), seed=100
)


def show_views(amount, sample):
    face, field = smiles.neutral[sample], amount * smiles.field[sample]
    return [
        plots.picture(face, "Arrows").arrows(field),
        plots.mesh(plots.moved(face, field), field, "A grid on the skin"),
        plots.colour_field(field, "Colours", limit=7),
    ]


plots.explore(
    show_views,
    amount=plots.slider(np.linspace(0, 1, 6), "Share of the smile", start=1),
    sample=plots.slider({"A": 0, "B": 1, "C": 2}, "Person", start="B"),
    caption="Simulated. Three views of one field. To read a colour, find it on the wheel: "
    "the arrow from the wheel's centre to that place is the displacement.",
    alt="Arrows that point up and out from the mouth, a bent grid, and two coloured cheeks.",
)

# %% [markdown]
# ## Two numbers at every pixel
#
# A *field* gives each pixel $\mathbf{p} = (x, y)$ a displacement $\mathbf{d} = (u, v)$, in pixels. As in any picture,
# $x$ grows to the right and $y$ grows downward, so a rising cheek has a *negative* $v$. In `smileid` a field is an
# xarray array whose dimensions have names. Labels such as `person` stay with it at each step.

# %%
smile = smiles.isel(sample=1)
field = smile.field
print(dict(field.sizes), "person:", field.person.item())
field.isel(x=[44, 83], y=86).to_pandas().set_axis(
    ["Left mouth corner", "Right mouth corner"], axis="columns"
).astype(float).round(1)

# %% [markdown]
# ## Which way does it point?
#
# An arrow starts on the neutral face $I_0$ and ends where that skin lies in the apex $I_1$:
#
# $$
# I_0(\mathbf{p}) \approx I_1\big(\mathbf{p} + \mathbf{d}(\mathbf{p})\big). \tag{1}
# $$
#
# `si.warp` computes the right-hand side: each pixel follows its arrow and fetches the grey level there. So warping
# does not put a smile on the neutral face. It takes the smile *off* the apex. Try the other picture and the other sign.


# %% tags=["hide-input"]
def show_warp(share, name):
    warped = si.warp(smile[name], share * field)
    return [
        plots.picture(smile[name], f"smile.{name}"),
        plots.picture(warped, f"warp(smile.{name}, {share:g} × field)"),
        plots.scalar_map(abs(warped - smile.neutral), "Against neutral", limits=(0, 0.3)),
    ]


plots.explore(
    show_warp,
    share=plots.slider(np.linspace(-1, 1, 9), "Factor on the field", start=1),
    name=plots.slider(["apex", "neutral"], "Picture"),
    caption="Simulated. Warping the apex by the field restores the neutral face, but for "
    "creases and shading. Warping the neutral face by the same field makes it sulk.",
    alt="A face, the same face warped, and a map of its difference from the neutral face.",
)

# %% [markdown]
# ## One complex number instead
#
# The smile paper ([Zafeiriou and Pantic, 2011](../book/bibliography.md#zafeiriou2011)) joins the two numbers into one,
#
# $$
# z = u + jv = |z| \, e^{j\theta}, \tag{2}
# $$
#
# whose magnitude $|z|$ is the length of the arrow and whose phase $\theta$ is its direction. The colour pictures show
# just these two, as depth of colour and as hue. Nothing is lost:

# %%
z = si.to_complex(field)
print(dict(z.sizes), z.dtype, "and back again:", si.from_complex(z).equals(field))

# %% [markdown]
# What we gain is multiplication. A factor $a e^{j\varphi}$ makes every arrow $a$ times as long and turns it by
# $\varphi$ about its own tail, clockwise on the page because $y$ points down. The inner product of two fields, each
# stacked into a long vector, measures such a turn:
#
# $$
# c = \frac{\mathbf{x}_1^H \mathbf{x}_2}{\lVert\mathbf{x}_1\rVert \, \lVert\mathbf{x}_2\rVert}, \qquad
# \mathbf{x}_1^H \mathbf{x}_2 = \sum_{\mathbf{p}} (u_1 u_2 + v_1 v_2) + j \sum_{\mathbf{p}} (u_1 v_2 - v_1 u_2). \tag{3}
# $$
#
# Its real part is the ordinary dot product of the arrows, and its imaginary part sums their cross products.


# %%
def correlation(first, second):
    return np.vdot(first, second) / np.linalg.norm(first) / np.linalg.norm(second)


# %% [markdown]
# Turn the smile and watch $c$. Then change the length, which $c$ ignores.


# %% tags=["hide-input"]
def show_factor(length, angle):
    turned = length * np.exp(1j * np.radians(angle)) * z
    c = complex(correlation(z, turned))
    return [
        plots.picture(smile.neutral, "Arrows").arrows(turned),
        plots.picture(plots.moved(smile.neutral, turned), "The face, so moved"),
        plots.colour_field(turned, "Colours", limit=7),
        f"Against the smile itself: Re c = {round(c.real, 2) + 0:.2f}, "
        f"Im c = {round(c.imag, 2) + 0:.2f}, |c| = {abs(c):.2f}.",
    ]


plots.explore(
    show_factor,
    angle=plots.slider(range(0, 360, 30), "Turn φ (°)", start=60),
    length=plots.slider([0.5, 1, 1.5], "Length a", start=1),
    caption="Simulated. A smile times a complex number. A quarter turn makes a sideways "
    "smirk, and a half turn pulls the mouth down.",
    alt="Turned arrows on a face, the lopsided face that they make, and their colours.",
)

# %% [markdown]
# A turned smile is no longer a smile, yet $|c|$ still calls it a perfect match. That is why scores in this book use
# $\operatorname{Re} c$. It also foretells a property of [Complex PCA](complex_pca.py): a subspace that holds a field
# holds every turn of it too.
#
# ## Stretch, squeeze and fold
#
# Where neighbouring arrows differ, skin stretches or bunches. A small square changes its area by the *Jacobian
# determinant*
#
# $$
# J = \left(1 + \frac{\partial u}{\partial x}\right)\left(1 + \frac{\partial v}{\partial y}\right)
# - \frac{\partial u}{\partial y}\,\frac{\partial v}{\partial x}. \tag{4}
# $$
#
# $J = 1$ is no change. At $J = 0$ the square is crushed to a line, and below zero it is inside out: the field *folds*,
# and two patches of skin land on one place. Real skin cannot do that. Exaggerate each smile until it does.


# %% tags=["hide-input"]
def show_folds(factor, sample):
    larger = factor * smiles.field[sample]
    area = si.jacobian(larger)
    folded = np.argwhere(area.values <= 0)[:, ::-1]
    return [
        plots.mesh(smiles.neutral[sample], larger, "Grid", step=4),
        plots.scalar_map(area, "Area J", limits=(0, 2), diverging=True).points(
            folded, "black", 2.5
        ),
        f"Least J: {area.min():.1f}. The field {'folds' if len(folded) else 'does not fold'}.",
    ]


plots.explore(
    show_folds,
    factor=plots.slider([1, 2, 3, 4, 6], "Exaggeration", start=1),
    sample=plots.slider({"A": 0, "B": 1, "C": 2}, "Person", start="B"),
    caption="Simulated. Red skin is stretched and blue skin is squeezed. Black marks a fold, "
    "where the grid's lines cross.",
    alt="A fine grid bent by a smile, and a map that is red at the lips and blue at the eyes.",
)

# %% [markdown]
# A field measured from photos can fold too, and the [next chapter](free_form_deformation.py) has to guard against it.
#
# ## What we learned
#
# - A field holds an arrow for each pixel of the neutral face. Warping the apex by it gives back the neutral face.
# - In complex form, one multiplication scales and turns every arrow, and the real part of the inner product is the
#   ordinary dot product.
# - The Jacobian determinant says how area changes. Where it is zero or less, the field is not a motion of skin.
#
# ## Exercises
#
# **Exercise 1.** A phone's front camera may mirror its pictures. Write the mirrored smile in terms of $z$. It is not
# enough to reverse the columns: why? Use Eq. 3 to see how symmetric this smile is.

# %% [markdown] tags=["solution"]
# A mirror also reverses each arrow's $u$, so the mirrored field is $-\bar{z}$ with its columns reversed.

# %% tags=["solution"] jupyter={"source_hidden": true}
reversed_only = z.values[:, ::-1]
right, wrong = (correlation(z, f).real for f in (-reversed_only.conj(), reversed_only))
plots.say(
    f"Against its mirror image the smile scores {right:.2f}. With only the columns "
    f"reversed it scores {wrong:.2f}."
)

# %% [markdown]
# **Exercise 2.** A head that rolls by an angle $\beta$ about a point $q_0$ has the field
# $z = (e^{j\beta} - 1)(q - q_0)$, where $q = x + jy$. What is its Jacobian? How does a roll of 3° compare in size with
# the smile?

# %% tags=["solution"] jupyter={"source_hidden": true}
y, x = np.indices(z.shape)
roll = (np.exp(1j * np.radians(3)) - 1) * (x + 1j * y - (63.5 + 36j))
pd.DataFrame(
    [
        [
            si.magnitude(f).mean().item(),
            si.jacobian(f).min().item(),
            si.jacobian(f).max().item(),
        ]
        for f in (roll, z)
    ],
    ["Roll of 3°", "Smile"],
    ["Mean length (px)", "Least J", "Greatest J"],
).round(1)

# %% [markdown] tags=["solution"]
# A rigid motion changes no area, so $J = 1$ everywhere. Yet this slight roll moves the picture more than the smile
# does, which is why [head motion is removed](faces.py) first.
