# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Leave one expression out
#
# Can a method recognise you with an expression that it has never seen on anyone, and on another day?

# %% tags=["hide-input"]
import warnings

import numpy as np
import pandas as pd
import xarray as xr

import smileid as si
from smileid import plots

frame = si.Frame(height=64, width=48, eye_distance=26, eye_row=12)
faces = si.datasets.simulate_expressions(n_people=30, frame=frame, seed=100).image
EXPRESSIONS = ["neutral", "smile", "anger", "scream"]


def show_split(person, left_out):
    def panel(face):
        expression, session = face.expression.item(), face.session.item()
        role = (
            "probe"
            if expression == left_out
            else "gallery"
            if session == "s1"
            else "unused"
        )
        shown = plots.picture(face, f"{expression}: {role}", size=130)
        colours = {"probe": plots.theme.RED, "gallery": plots.theme.BLUE}
        return shown.outline(colours[role]) if role in colours else shown

    return [panel(face) for face in faces[faces.person == person]]


plots.explore(
    show_split,
    person=plots.slider(np.unique(faces.person)[:5], "Person", start="p02"),
    left_out=plots.slider(EXPRESSIONS, "Left out", start="scream"),
    columns=4,
    caption="Simulated. One person's four expressions in a first session (top) and a second "
    "(bottom), cropped tightly and kept small so that the chapter runs in seconds.",
    alt="Eight pictures of one face. Three of the top row are marked as gallery, and one in each "
    "row as a probe.",
)

# %% [markdown]
# ## The protocol
#
# [Zhang and Martínez (2004)](../book/bibliography.md#zhang2004) hold back one expression, build the subspace and the
# gallery from the other three, and identify the faces held back. Each expression takes its turn. Probes from the
# gallery's own session test the expression alone; probes from the second session add a change of light and posture.
#
# Sort the people by their nearest gallery face, and let $r$ be the place of the probe's own person. Over $n$ probes,
# the share found within the first $k$ places is
#
# $$
# A(k) = \frac{1}{n} \sum_{\text{probes}} [\, r \le k \,], \tag{1}
# $$
#
# and $A(1)$ is the accuracy. We try each subspace with the three rules of
# [the last chapter](flow_weights.py), and with the paper's rival, *morphing*: warp every face onto the gallery's mean
# neutral face, then compare without weights. One template serves everyone, so the probe's identity is never used. When
# the neutral faces are the ones held back, the template is the mean of the rest.

# %%
models = [si.PCA(), si.LDA(), si.ICA(20)]
ranks = si.leave_one_expression_out(faces, models, progress=False)
table = si.accuracy(ranks)

# %% [markdown]
# That call computed each flow once and shared it among all the methods. It also ran `local`, which we come to below.


# %% tags=["hide-input"]
def show_bars(rows, spread):
    return [
        plots.accuracy_bars(part, design.capitalize(), spread=spread)
        for design, part in rows.groupby("design", sort=False)
    ]


WHISKERS = {"over expressions": True, "over people": False}
plots.explore(
    lambda spread: show_bars(table, spread),
    spread=plots.slider(WHISKERS, "Whiskers"),
    caption="Simulated, 30 people. Whiskers show either one standard deviation over the four "
    "expressions, as the paper's do, or a 95% interval over people.",
    alt="Two bar charts. The published weights have the shortest bars and local matching the "
    "longest, and most bars are shorter across sessions.",
)

# %% [markdown]
# The two kinds of whisker answer different questions. The paper's says how evenly a method treats the expressions. The
# interval says how far the bar might move with other people, and it resamples people because one person's probes tend
# to fail together. Here are the numbers, by expression.


# %% tags=["rough", "hide-input"]
def in_percent(rows, columns):
    rows = rows.set_index("method").rename_axis(None)
    return (100 * rows[columns]).round().astype(int).join(rows[["errors", "probes"]])


DESIGNS = list(table.design.unique())
plots.explore(
    lambda design: in_percent(table[table.design == design], [*EXPRESSIONS, "mean", "std"]),
    design=plots.slider(DESIGNS, "Probes", start="across sessions"),
    caption="Simulated. The percentage of each expression identified.",
    alt="A table with a row for each method and a column for each expression.",
)

# %% [markdown]
# Pixel weights answer motion, and a change of light is not motion. On these simulated faces, across sessions, they do
# worse than using no weights.
# Morphing has its own price: a warp cannot close a mouth over its teeth, and it irons out the shape of the face along
# with the expression.
#
# ## Let each patch find its own place
#
# Weights throw away what moved. But a cheek that has risen is still the same cheek, if we look for it a little higher.
# *Local matching* does that, in three steps.
#
# 1. **Describe edges, not grey levels.** Record how strongly the picture brightens in each of eight directions,
#    relative to the contrast nearby. A lamp changes that far less, as
#    [Tzimiropoulos et al. (2012)](../book/bibliography.md#tzimiropoulos2012) found for gradient orientations.
# 2. **Let patches move.** Cut each gallery face into about a hundred overlapping patches, whitened over the gallery so
#    that edges common to all faces count for little. Patch $m$ takes its best correlation $c_m$ with the probe, up to
#    an eighth of the picture away, or zero if none is positive.
# 3. **Believe the good matches.** An open mouth matches nobody, whereas a close match is rarely chance. A power mean
#    over the $M$ patches lets the close ones decide:
#
# $$
# D = 1 - \Big( \frac{1}{M} \sum_{m} c_m^{\,4} \Big)^{1/4}. \tag{2}
# $$
#
# The probe is also tried slightly larger, smaller and turned, in case its eyes were misplaced. No flow is needed. This
# is what `expression_distances` does when you give it no model.

# %%
gallery = faces[(faces.session == "s1") & (faces.expression == "neutral")]
screams = faces[(faces.session == "s2") & (faces.expression == "scream")]
distances = si.expression_distances(gallery, screams)
in_percent(si.accuracy(si.probe_ranks(distances)), ["accuracy", "low", "high"])

# %% [markdown]
# That was from a single neutral picture of each person. Below, see which patches carry a match, and how few a stranger
# gets.

# %% tags=["hide-input"]
four = dict(zip(gallery.person.values[:4], range(4), strict=True))
plots.explore(
    plots.PatchMatches(gallery, screams[:4]),
    probe=plots.slider(four, "Probe"),
    face=plots.slider(four, "Gallery face"),
    caption="Simulated. Each square is a patch of the gallery face, coloured by its best "
    "correlation with the probe.",
    alt="A neutral face, a scream, and a grid that is bright over the upper face when they are "
    "the same person.",
)

# %% [markdown]
# ## Is the difference real?
#
# Two overlapping intervals do not mean a tie, because both methods met the same probes. Count instead the probes that
# only one of them got right. We set local matching against whichever of the paper's methods did best, which favours
# the paper.

# %%
across = ranks[ranks.design == "across sessions"]
errors = si.accuracy(across).set_index("method").errors
rival = errors.filter(regex="none|published|morphing").idxmin()
si.compare_ranks(across, "local", rival).drop(columns=["source", "design"]).round(2)

# %% [markdown]
# Accuracy also hides how badly a miss misses. The *cumulative match curve* draws Eq. 1 against $k$: a method whose
# curve climbs fast is still of use for making a shortlist.

# %% tags=["hide-input"]
curves = si.cmc(ranks, last_rank=10)


def show_curves(subspace, design):
    rows = curves[(curves.design == design) & curves.method.str.match(f"{subspace}|local")]
    lines = {
        method: (part["rank"], (100 * part.accuracy).round(1))
        for method, part in rows.groupby("method", sort=False)
    }
    return plots.curves(
        lines, "Places k", "Found (%)", y_range=(0, 102), mode="lines+markers"
    )


plots.explore(
    show_curves,
    subspace=plots.slider(["PCA", "LDA", "ICA"], "Subspace"),
    design=plots.slider(DESIGNS, "Probes", start="across sessions"),
    caption="Simulated. The share of probes whose own person is among the first k of 30.",
    alt="Five rising curves, with local matching on top and the published weights lowest.",
)

# %% [markdown] tags=["needs-london"]
# ## Real smiles, made hard
#
# A simulator can only hold the difficulties that we thought of. In the London set
# ([DeBruine and Jones, 2017](../book/bibliography.md#debruine2017), CC BY 4.0) we identify smiles from neutral faces,
# first well aligned and then with misplaced eyes and altered contrast. LDA needs two pictures of a person, so each
# neutral face also enters mirrored. Our settings were chosen on the first 51 people; these are the other 51.

# %%
roomy, tight = si.Frame(96, 80, 32, 30), si.Frame(52, 42, 24, 9)
london = si.datasets.load_london(frame=roomy).isel(sample=slice(51, None))
photos = xr.concat([london.neutral, london.neutral[..., ::-1], london.apex], "sample")
photos["expression"] = "sample", np.repeat(["neutral", "mirrored", "smile"], 51)

rng = np.random.default_rng(0)
misplaced = si.align(photos, roomy.eyes + rng.normal(0, 1, (len(photos), 2, 2)), tight)
versions = {
    "well aligned": si.align(photos, roomy.eyes, tight),
    "made hard": misplaced ** rng.uniform(0.8, 1.25, (len(photos), 1, 1)),
}
real = []
for name, images in versions.items():
    found = si.leave_one_expression_out(images, models, expressions="smile", progress=False)
    real.append(found.assign(design=name))


# %% tags=["rough", "hide-input"]
def show_real(ranks):
    """The bars, and under them the errors that they stand for."""
    rows = si.accuracy(ranks)
    counts = rows.pivot(index="method", columns="design", values="errors")
    counts = counts.loc[rows.method.unique(), rows.design.unique()].rename_axis(
        index=None, columns="Errors"
    )
    return [show_bars(rows, spread=False), [counts]]


plots.figure(
    show_real(pd.concat(real)),
    caption="Real: 51 London smiles at 52×42 pixels, with 95% intervals over people.",
    alt="Two bar charts and a table. On the hard version most bars fall, and local matching's stays.",
)

# %% [markdown]
# On the hard version LDA holds up far better than PCA. The mirrored copy is spoilt independently of its original, which
# teaches LDA what to ignore, and morphing then undoes the misplaced eyes. Local matching needs neither.

# %% [markdown] tags=["needs-cmu"]
# ## Real faces in sunglasses
#
# The CMU Face Images ([Mitchell, 1997](../book/bibliography.md#mitchell1997)) show 20 people with four mild
# expressions, with and without sunglasses. The pictures are not aligned, and the room and clothes help every method.
# We halve their size, and treat the sunglasses as a second session. Half of these people served in choosing our
# settings.

# %%
with warnings.catch_warnings(action="ignore"):  # two pictures of each kind are missing
    cmu = [si.datasets.load_cmu(sunglasses=on) for on in (False, True)]
cmu = xr.concat(cmu, "sample").coarsen(y=2, x=2).mean()
cmu["session"] = "sample", np.repeat(["bare eyes", "sunglasses"], len(cmu) // 2)
shaded = si.leave_one_expression_out(cmu, models, progress=False)

# %% tags=["rough", "hide-input"]
plots.figure(
    show_real(shaded.assign(design=shaded.session)),
    caption=f"Real: {len(cmu) // 2} CMU probes of each kind, with 95% intervals over people.",
    alt="Two bar charts and a table. Most methods are nearly perfect without sunglasses.",
)

# %% [markdown]
# ## What we learned
#
# - Holding back a whole expression, and then a whole session, tests what a gallery cannot have taught.
# - Compare methods probe by probe, with intervals over people.
# - Pixel weights help with motion, but not with light or misplaced eyes. Local matching copes with all three.
# - None of this is the AR database, on which the paper reported about 84% for screams.
#   [Reproducing the papers](reproducing.py) runs that experiment for those who hold it, and
#   [Results and benchmarks](../book/results.md) has larger runs of ours.
#
# ## Exercises
#
# **Exercise 1.** Shuffle the names. What accuracy do you expect among 30 people, and what would a higher one mean?

# %% tags=["solution"] jupyter={"source_hidden": true}
first = faces[faces.session == "s1"]
shuffled = first.assign_coords(
    person=("sample", np.random.default_rng(0).permutation(first.person))
)
with warnings.catch_warnings(action="ignore"):  # a name may now lack a gallery face
    chance = si.leave_one_expression_out(shuffled, si.LDA(), "none", progress=False)
plots.say(
    f"Guessing gives {1 / 30:.0%}, and we get {(chance['rank'] == 1).mean():.0%}. Much more would "
    "mean that the probes had leaked into the subspace or the gallery."
)

# %% [markdown]
# **Exercise 2.** Our LDA shrinks its estimate of how each person varies, and the paper's does not. Compare the two,
# without weights.

# %% tags=["solution"] jupyter={"source_hidden": true}
both = {"shrunk": si.LDA(), "plain": si.LDA(shrinkage=0)}
lda = si.leave_one_expression_out(faces, both, "none", progress=False)
si.compare_ranks(lda, "shrunk none", "plain none").drop(columns=["source", "method"]).round(
    2
)

# %% [markdown] tags=["solution"]
# Three pictures a person are too few to estimate that variation. Plain LDA trusts directions in which those three
# happened not to differ, and a new expression or a new day does differ there.
