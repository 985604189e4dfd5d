# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Robust optical flow
#
# When a mouth opens, the lips part, and teeth appear that were nowhere in the first picture. How can we follow every
# pixel of a face when some pixels tear away from their neighbours and others have no match at all?

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
import xarray as xr
from scipy import ndimage

import smileid as si
from smileid import plots

still = si.datasets.Variation(head_motion=0)
faces = si.datasets.simulate_expressions(12, n_sessions=1, variation=still, seed=100)
faces = faces.set_index(sample=["person", "expression"]).unstack("sample")
neutral = faces.image.sel(expression="neutral", drop=True)


def show_expression(expression, person):
    reference = neutral.sel(person=person)
    moving = faces.image.sel(person=person, expression=expression)
    flow = si.optical_flow(reference, moving, "accurate")
    return [
        plots.picture(reference, "Reference"),
        plots.picture(moving, "Moving"),
        plots.colour_field(flow, "Flow", limit=10),
        plots.picture(si.warp(moving, flow), "Moving, pulled back"),
    ]


plots.explore(
    show_expression,
    expression=plots.slider(["smile", "anger", "scream"], "Expression", start="scream"),
    person=plots.slider(faces.person.values[:4], "Person"),
    caption="Simulated faces, measured flow. In a scream the jaw drops while the upper lip stays, "
    "so the colour changes abruptly along the mouth.",
    alt="A neutral face, a screaming face, a map in which the jaw is one block of colour, and "
    "the screaming face with its mouth pulled partly shut.",
)

# %% [markdown]
# A [free-form deformation](free_form_deformation.py) is smooth by construction. *Optical flow* gives each pixel its own
# displacement and only asks neighbours to agree. This chapter builds the flow of
# [Black and Anandan (1996)](../book/bibliography.md#black1996), in which that request can be refused. The
# [next chapter](flow_weights.py) uses it to find the parts of a face that an expression has left alone.
#
# ## One equation, two unknowns
#
# Suppose that a point keeps its grey level as it moves: $I_0(\mathbf{p}) = I_1(\mathbf{p} + \mathbf{d})$. For a small
# displacement $\mathbf{d} = (u, v)$, a first-order expansion turns the mismatch into a linear *residual*
# at each pixel,
#
# $$
# r = I_x u + I_y v + I_t, \tag{1}
# $$
#
# where $I_x$ and $I_y$ are the picture's slopes and $I_t = I_1 - I_0$. Setting $r = 0$ fixes only the part of the
# motion that runs up the slope. An edge can slide along itself unseen, and on a plain cheek nothing is fixed at all.
# The rest must come from the neighbours, so we minimise
#
# $$
# E = \sum_{\mathbf{p}} \rho(r_\mathbf{p}) + \alpha \sum_{\mathbf{p} \sim \mathbf{q}}
#   \rho\big(\lVert \mathbf{d}_\mathbf{p} - \mathbf{d}_\mathbf{q} \rVert\big),
# \tag{2}
# $$
#
# in which the second sum runs over pairs of adjacent pixels. With the penalty $\rho(x) = x^2$ this is the flow of
# [Horn and Schunck (1981)](../book/bibliography.md#horn1981).
#
# ## A penalty that gives way
#
# Under a square, the worse a term fits the harder it pulls. One tooth can drag a whole lip, and a tear costs so much
# that it is spread into a ramp. The *Lorentzian* starts as the same square and then levels off:
#
# $$
# \rho(x) = 2\sigma^2 \log\Big(1 + \frac{x^2}{2\sigma^2}\Big), \qquad
# \frac{\rho'(x)}{2x} = \frac{1}{1 + x^2 / 2\sigma^2}. \tag{3}
# $$
#
# Its pull $\rho'$ peaks at $x = \sqrt{2}\,\sigma$ and then fades, so a term that fits very badly is all but ignored.
# Each of the two sums in Eq. 2 has its own $\sigma$. Lower it, and see how soon the penalty lets go.


# %%
def lorentzian(x, sigma):
    return 2 * sigma**2 * np.log1p(x**2 / (2 * sigma**2))


# %% tags=["hide-input"]
def show_penalty(sigma):
    x = np.linspace(-3, 3, 241)
    penalties = {"quadratic": x**2, "Lorentzian": lorentzian(x, sigma)}
    costs = {name: (x, rho) for name, rho in penalties.items()}
    pulls = {name: (x, np.gradient(rho, x)) for name, rho in penalties.items()}
    return [
        plots.curves(costs, "Misfit x (px)", "Penalty ρ", y_range=(0, 4)),
        plots.curves(
            pulls, "Misfit x (px)", "Pull ρ′", y_range=(-3, 3), mark=2**0.5 * sigma
        ),
    ]


plots.explore(
    show_penalty,
    sigma=plots.slider([0.1, 0.2, 0.35, 0.5, 0.75, 1, 1.5, 2], "σ (px)", start=0.5),
    caption="The two penalties and their derivatives. Past the dotted line, a larger misfit has "
    "less say under the Lorentzian.",
    alt="A parabola above a flattened curve, and a straight line beside a curve that rises and "
    "falls back.",
)

# %% [markdown]
# To see what that buys, we need a pair whose flow we know. Here a textured disc slides over a background that moves
# the other way, and a white patch, like a glint or a tooth, appears in the second picture only.

# %% tags=["rough"]
noise = np.random.default_rng(100).normal(size=(2, 128, 128))
ground, disc = 0.45 + ndimage.gaussian_filter(noise, (0, 1.5, 1.5)) * 0.6
y, x = np.indices((128, 128))
inside = np.hypot(x - 60, y - 56) < 30

reference = np.where(inside, disc, ground)
moving = np.where(np.roll(inside, 3, 1), np.roll(disc, 3, 1), np.roll(ground, -2, 1))
moving[100:114, 20:44] = 1
truth = np.stack([np.where(inside, 3, -2), 0 * x])


def endpoint_error(flow, truth):
    """The mean distance between two flows, in pixels."""
    return float(si.magnitude(flow - truth).mean())


for penalty in ("quadratic", "lorentzian"):
    flow = si.optical_flow(reference, moving, "accurate", penalty=penalty)
    print(f"{penalty}: {endpoint_error(flow, truth):.2f} px")

# %% [markdown]
# Choose the quadratic penalty and look for a smoothness that suits it. A small one lets the patch throw the flow off,
# and a large one smears the rim. Then switch to the Lorentzian.


# %% tags=["hide-input"]
def show_disc(penalty, smoothness):
    flow = si.optical_flow(
        reference, moving, "accurate", penalty=penalty, smoothness=smoothness
    )
    row = {"true": (x[56], truth[0, 56]), "measured": (x[56], flow.values[0, 56])}
    seen = plots.picture(moving, "Moving").lines([[(0, 56), (127, 56)]])
    return [
        [seen, *plots.flow_errors(flow, truth, limit=3)],
        plots.curves(
            row, "x along the yellow line (px)", "u (px)", y_range=(-4, 5), height=220
        ),
    ]


plots.explore(
    show_disc,
    penalty=plots.slider({"quadratic": "quadratic", "Lorentzian": "lorentzian"}, "Penalty"),
    smoothness=plots.slider(
        [0.25, 0.5, 1, 2, 4, 8, 16], "Smoothness (× default α)", start=1
    ),
    caption="Simulated. The disc cannot be seen in either picture alone. Just ahead of it lies a "
    "strip of background that it covers, where no method has anything to match.",
    alt="A noisy picture with a white patch, a sharp orange disc on blue, its measured copy, "
    "a map of errors around the rim, and a step beside its measured profile.",
)

# %% [markdown]
# ## Finding the deepest valley
#
# A penalty that gives way has a price: $E$ now has many valleys, and a solver stays in the one where it starts.
# *Graduated non-convexity* begins with an easier penalty, a blend
#
# $$
# \rho_\beta(x) = (1 - \beta)\,x^2 + \beta\,\rho(x), \tag{4}
# $$
#
# finds its minimum, and follows that minimum while $\beta$ rises to 1. The smallest example has one unknown. Twelve
# pixels say that a patch moved about 2 px to the right, and six say 2 px to the left. Each step below weights the votes
# by the right-hand side of Eq. 3 and takes their weighted mean, which is *iteratively reweighted least squares*.

# %%
votes = np.random.default_rng(100).normal([2] * 12 + [-2] * 6, 0.15)


def descend(u, beta, sigma=0.2):
    for _ in range(200):
        weights = 1 - beta + beta / (1 + (votes - u) ** 2 / (2 * sigma**2))
        u = np.average(votes, weights=weights)
    return u


path, u = {}, -1.5  # a poor first guess
for beta in (0, 0.5, 0.89, 0.95, 0.98, 0.99, 0.997, 1):
    path[beta] = u = descend(u, beta)
print(f"Lorentzian at once: {descend(-1.5, 1):.1f} px; by degrees: {u:.1f} px")

# %% [markdown]
# Raise $\beta$ step by step. The single valley at the mean of all the votes slides toward the majority before the
# second valley opens.


# %% tags=["hide-input"]
def show_valleys(beta):
    def cost(u):
        misfit = votes - np.asarray(u)[:, None]
        return ((1 - beta) * misfit**2 + beta * lorentzian(misfit, 0.2)).sum(axis=1)

    grid = np.linspace(-3.5, 3.5, 281)
    top = cost(grid).max()
    chart = plots.curves({"cost": (grid, cost(grid) / top)}, "u (px)", "Cost ÷ its highest")
    for name, u, symbol in [
        ("by degrees", path[beta], "circle"),
        ("at once", descend(-1.5, beta), "x"),
    ]:
        marker = {"size": 12, "symbol": symbol}
        chart.add_scatter(
            x=[u], y=cost([u]) / top, name=name, mode="markers", marker=marker
        )
    chart.add_scatter(x=votes, y=0 * votes + 0.03, name="votes", mode="markers")
    return chart.update_yaxes(range=(0, 1.05))


plots.explore(
    show_valleys,
    beta=plots.slider(list(path), "β", start=1),
    caption="Simulated votes. The dot has followed the minimum from β = 0. The cross starts afresh "
    "from the poor guess at each β, and ends in the minority's valley.",
    alt="A cost curve with a shallow valley on the left and a deeper one on the right.",
)

# %% [markdown]
# ## Coarse to fine
#
# Eq. 1 holds only for motion smaller than the texture. So we shrink both pictures until the motion is small, solve,
# enlarge the flow, pull the moving picture back by it, and solve for what is left. The pyramid also carries the
# schedule for $\beta$, which is close to the convex limit at the coarsest level and 1 at full size.
#
# At each level, `optical_flow` repeats four steps:
#
# 1. Warp the moving picture by the present flow, and linearise as in Eq. 1.
# 2. Weight every term as in Eq. 3. That makes Eq. 2 a sparse linear system.
# 3. Take a few sweeps toward its solution, updating each pixel from its neighbours (*over-relaxation*).
# 4. Pass a small median filter over the flow, as [Sun et al. (2010)](../book/bibliography.md#sun2010) advise.
#
# The `fast` preset halves the pictures from level to level. The `accurate` one shrinks them by a fifth, and takes
# more sweeps. A pyramid with a single level shows what the others are for.

# %%
from smileid.motion.flow import PRESETS, flow_between

picture, shifts = ground.astype(np.float32), np.arange(0, 15)
pyramids = {"one level": PRESETS["fast"]._replace(ratio=0.01, last_warps=10), **PRESETS}
errors = {
    name: [
        abs(flow_between(picture, np.roll(picture, shift, 1), settings)[0] - shift).mean()
        for shift in shifts
    ]
    for name, settings in pyramids.items()
}

# %% tags=["hide-input"]
plots.figure(
    plots.curves(
        {name: (shifts, error) for name, error in errors.items()},
        "True shift (px)",
        "Mean error in u (px)",
        mode="lines+markers",
    ),
    caption="Simulated. Without a pyramid the flow is lost once the shift exceeds the grain of the "
    "texture, however often it is refined.",
    alt="One curve climbs steeply after a few pixels of shift, and two stay at zero.",
)

# %% [markdown]
# Our energy differs from the 1996 one in three ways, all aimed at changing light and faint texture:
#
# - Eq. 1 is also applied to the two slopes $I_x$ and $I_y$, which shading alters less than it does the grey level.
# - Each picture is standardised, and each residual is divided by its slope. It is then measured in pixels, and dim
#   skin counts as much as bright skin.
# - The tie between two neighbours is weaker across an edge in the reference, where a tear is most likely.
#
# ## How good is it?
#
# The simulator knows how its skin moved. Here is the endpoint error in pixels over the middle of each face, for the
# median person and for the worst, with a flow of zero for scale.

# %% tags=["rough"]
methods = {
    "quadratic": {"penalty": "quadratic"},
    "fast": {"preset": "fast"},
    "accurate": {"preset": "accurate"},
}
moved = faces.sel(expression=["smile", "anger", "scream"])
misses = {"no flow": moved.field}
for name, how in methods.items():
    misses[name] = si.optical_flow(neutral, moved.image, **how) - moved.field

middle = si.magnitude(xr.concat(misses.values(), pd.Index(misses.keys(), name="method")))
by_person = middle[..., 40:150, 20:100].mean(["y", "x"]).astype(float).to_series()
by_person.groupby(["method", "expression"], sort=False).agg(
    ["median", "max"]
).unstack().round(2)

# %% [markdown]
# These are simulated faces. The Lorentzian helps most on screams, which tear. It adds little on smiles, where the
# cheek stretches smoothly and the Lorentzian tends to break that stretch into flat patches. The worst screams defeat
# every setting: when the jaw drops by more than the height of the chin, the coarse levels match the chin to the dark
# of the mouth, and the fine ones cannot recover. A broad smile's mouth corners are often read short for a like reason:
# they are small and move far, so they have vanished from the levels that could have followed them.

# %% [markdown] tags=["needs-middlebury"]
# ### The Middlebury pairs
#
# [Baker et al. (2011)](../book/bibliography.md#baker2011) published photographed and rendered scenes with their true
# flow. We had these four in view while choosing the settings. [Results and benchmarks](../book/results.md) adds scenes
# that we did not, other libraries' errors, and the time that each takes.

# %%
table = pd.DataFrame()
for scene, pair in si.datasets.load_middlebury().items():
    for name, how in methods.items():
        flow = si.optical_flow(pair.reference, pair.moving, **how)
        table.loc[scene, name] = endpoint_error(flow, pair.field)
table.round(2)

# %% [markdown]
# ## What we learned
#
# - A pixel's grey level gives one equation for two unknowns. Neighbours supply the rest.
# - A robust penalty lets a few terms fail, so the flow can tear at the lips and ignore the teeth.
# - Such a cost has many minima. Starting from a convex blend on small pictures leads to a good one.
# - Robustness is not free: where the true motion is smooth, a plain quadratic does about as well.
#
# ## Exercises
#
# **Exercise 1.** Move a picture of vertical stripes 2 px to the right and 3 px down. What flow do you expect?

# %% tags=["solution"] jupyter={"source_hidden": true}
stripes = np.sin(x / 5) + np.sin(x / 13)
u, v = si.optical_flow(stripes, np.roll(stripes, (3, 2), (0, 1))).median(["y", "x"]).values
plots.say(
    f"The flow is u = {u:.1f} px and |v| = {abs(v):.1f} px. The vertical slope is zero "
    "everywhere, so Eq. 1 says nothing about v, and no neighbour knows better."
)

# %% [markdown]
# **Exercise 2.** Up to which $\beta$ is the blend of Eq. 4 convex? Does that depend on $\sigma$?

# %% tags=["solution"] jupyter={"source_hidden": true}
grid = np.linspace(0, 10, 10001)
for sigma in (0.2, 1):
    least = np.diff(lorentzian(grid, sigma), 2).min() / grid[1] ** 2
    print(f"σ = {sigma}: ρ″ ≥ {least:.2f}, convex up to β = {2 / (2 - least):.3f}")

# %% [markdown] tags=["solution"]
# The second derivative of Eq. 3 is least at $x^2 = 6\sigma^2$, where it is $-1/4$ for any $\sigma$. The blend is convex
# while $2(1 - \beta) - \beta/4 \ge 0$, that is, up to $\beta = 8/9$. The solver's schedule starts from there.

# %% [markdown]
# **Exercise 3.** Find the pixels of the disc pair that have no match, without using the truth. Hint: follow the flow
# there and back.

# %% tags=["solution"] jupyter={"source_hidden": true}
there = si.optical_flow(reference, moving, "accurate")
back = si.optical_flow(moving, reference, "accurate").values
missed = si.magnitude(there + si.warp(back, there).values)
plots.figure(
    plots.scalar_map(missed, "Distance from the start", limits=(0, 3), unit="px"),
    caption="Simulated. A round trip fails under the white patch, and around the rim, most of "
    "all on the strip that the disc covers.",
    alt="A dark map with a bright rectangle and a ring that is thickest on its right.",
)
