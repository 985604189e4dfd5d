# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Is it really motion?
#
# A field is computed from two photographs of a face, so it may carry more of that face than how it moved. If we take
# the smile away, or give everyone the same one, can we still tell people apart?

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

import smileid as si
from smileid import plots
from smileid.evaluation.controls import CONTROLS, ControlledStudy
from smileid.evaluation.halves import (
    cheek_and_mouth,
    doubled_half,
    half_smile_claims,
    half_smiles,
)

faces = si.datasets.simulate_smiles(n_people=12, n_episodes=168, n_sessions=3, seed=100)
people = np.unique(faces.person)[:4]
first_few = np.concatenate(
    [np.flatnonzero(faces.person == person)[:8] for person in people]
)
sample = ControlledStudy(faces.isel(sample=first_few))
PICTURED = ["smiles", "no smile", "own head motion", "random head motion", "same smile"]
PICTURED += ["borrowed smiles", "common shape"]
pairs = {control: sample.pair(control) for control in PICTURED}


def show_control(control, person):
    reference, moving = (side[side.person == person][0] for side in pairs[control])
    return [
        plots.picture(reference, "Reference"),
        plots.picture(moving, "Moving"),
        plots.colour_field(si.ffd(reference, moving), "Measured field", limit=7),
    ]


plots.explore(
    show_control,
    control=plots.slider(PICTURED, "Control", start="same smile"),
    person=plots.slider(people, "Person"),
    caption="Simulated faces, measured fields. Under “same smile” every face is bent by one and the "
    "same field. Change the person: whatever changes in the colours came from the face.",
    alt="A neutral face, the same face bent into a smile, and the field measured between them.",
)

# %% [markdown]
# ## What a field is made of
#
# Think of the field measured in episode $i$ of person $c$ as a sum,
#
# $$
# \hat{\mathbf{d}}_{ci} = \underbrace{\bar{\mathbf{d}} + \mathbf{s}_c + \mathbf{n}_{ci}}_{\text{the smile}}
#   + \mathbf{h}_{ci} + \mathbf{e}(I_0, I_1). \tag{1}
# $$
#
# The smile is everyone's mean $\bar{\mathbf{d}}$, a personal style $\mathbf{s}_c$ and the whim of the moment
# $\mathbf{n}_{ci}$. Some head motion $\mathbf{h}_{ci}$ is left over. The error of measurement $\mathbf{e}$ depends on
# the pictures: it is small on a mole and large on a plain cheek, so it has the same pattern whenever that face returns.
#
# We would like a low error rate to mean that $\mathbf{s}_c$ is personal. But a classifier uses whatever helps, and
# neither paper checks what that is. A *control* repeats the study with one term removed, or with one term alone.
# `motion_controls` runs them on any study's faces, including those that `smile_faces` makes from
# [your own recordings](own_recordings.py).

# %%
controls = si.motion_controls(
    faces,
    controls=[name for name in CONTROLS if name != "appearance"],  # that one needs dlib
    impostor_groups=2,  # fewer fits than leaving out each person in turn
)
controls[["episodes", "people", "motion"]].round(1)


# %% tags=["hide-input"]
def rate(control):
    row = controls.loc[control]
    return f"{row.eer:.0%} ({row.low:.0%} to {row.high:.0%})"


def change(control):
    row = 100 * controls.loc[control, ["change", "change_low", "change_high"]]
    return f"{row.change:+z.1f} points ({row.change_low:+.1f} to {row.change_high:+.1f})"


plots.figure(
    plots.control_bars(controls),
    caption="Simulated. Equal error rates with 95% intervals over people. A short bar means that "
    "people can be told apart.",
    alt="Bars for nine controls. Only shuffled labels reaches the line for guessing.",
)

# %% [markdown]
# The table shows that no control is empty: each has some median `motion`, in pixels. That matters, because a picture
# against itself gives a field of zeros, which identifies nobody and proves nothing.
#
# ## Reading the controls
#
# **Is the protocol sound?** With *shuffled labels* there is nothing to learn, so a rate clearly below one half would
# mean that test samples leak into training. *Across sessions*, no smile is compared with one from its own day, whose
# light, posture and mood it shares. That is the rate to quote for any real use.

# %% tags=["hide-input"]
plots.say(
    f"The smiles themselves give an EER of {rate('smiles')}, and shuffled labels "
    f"{rate('shuffled labels')}. Folds by session change the EER by {change('across sessions')}."
)

# %% [markdown]
# **Does it need a smile?** *No smile* measures the field between two different neutral pictures from one session. It
# tests resting faces, and says nothing about what teeth and creases give away.
# It is also a weaker test than the others: no
# picture is used twice, so there are half as many samples to learn from. The two *head motion* controls keep only
# rigid movement: the episode's own, or a random one that cannot be a habit.

# %% tags=["hide-input"]
plots.say(
    f"With no smile the EER is {rate('no smile')}. It is {rate('own head motion')} from "
    f"people's own head motion, and {rate('random head motion')} from random head motion."
)

# %% [markdown]
# Random motion says nothing about anyone, and yet it does nearly as well as the smiles. Once the method has learned to
# disregard the rigid part, what remains is $\mathbf{e}$, the imprint of the face. So a low rate from people's own head
# motion is no sign of a habit either: the simulated people have none.
#
# **Does it need a personal smile?** *Same smile* bends every neutral face by the mean field, which leaves $\mathbf{e}$
# as the only difference between people. With no $\mathbf{n}_{ci}$ to hide it, even a faint imprint is enough, so this
# control asks only whether there is one. *Borrowed smiles* asks how much it is worth: each face gets the smile of a
# random episode, so smiles vary as much as ever but belong to nobody. *Common shape* comes from the other side. It
# keeps each person's own smiles, and warps each pair to the shape of the mean face,
# so that a wide mouth is less of a clue.

# %% tags=["rough", "hide-input"]
plots.say(
    f"The same smile on everyone gives {rate('same smile')}, and borrowed smiles give "
    f"{rate('borrowed smiles')}. A common shape changes the study's EER by {change('common shape')}."
)

# %% [markdown]
# So there is an imprint, and with borrowed smiles it falls well short of the study's own result. It is tempting to
# credit the gap to personal style. But bending a picture uncovers no teeth and deepens no creases, so those controls
# show only the *least* that the face contributes.
#
# ## The control that only a simulator can run
#
# We can make the same twelve people again with $\mathbf{s}_c = 0$. They keep their faces, teeth and creases, and their
# smiles vary as before, but all have the same habits. We also know their true fields, which hold no $\mathbf{e}$.

# %%
alike = si.datasets.simulate_smiles(12, 168, 3, si.datasets.Variation(style=0), seed=100)
trials = {}
for style, cohort in {"own style": faces, "no style": alike}.items():
    measured = si.ffd(cohort.neutral, si.remove_head_motion(cohort.neutral, cohort.apex))
    for kind, smiles in {"true": cohort.field, "measured": measured}.items():
        trials[f"{kind}, {style}"] = si.verification_scores(
            smiles, folds="session", impostor_groups=2
        )


# %% tags=["hide-input"]
def rate_bars(tables):
    rates = {name: si.error_rates(table) for name, table in tables.items()}
    rows = [(rate.eer, *rate.eer_interval) for rate in rates.values()]
    return plots.control_bars(pd.DataFrame(rows, list(rates), ["eer", "low", "high"]))


losses = [
    f"{kind.title()} fields, no style against own style: "
    f"{si.compare_claims(trials[f'{kind}, no style'], trials[f'{kind}, own style'])}"
    for kind in ("true", "measured")
]
plots.figure(
    [rate_bars(dict(sorted(trials.items(), reverse=True))), "\n".join(losses)],
    caption="Simulated, with folds by session and 95% intervals over people.",
    alt="Four bars. The one for true fields with no style is by far the longest.",
)

# %% [markdown]
# This is the book's main finding. Without style, the true fields lose most of their power; what they keep is
# anatomy, since the same muscles pull at different places on different faces. The *measured* fields lose far less. On
# these faces, a low error rate needs no personal way of smiling: it owes more to the face's shape and looks than to
# style. None of the controls above would have shown that in full.
# Real faces may leave a weaker imprint than drawn ones, or a stronger one.
# [Results and benchmarks](../book/results.md) repeats all this at the size of the smile paper's study.

# %% [markdown] tags=["needs-london"]
# ## Half a smile, on real faces
#
# The London set ([DeBruine and Jones, 2017](../book/bibliography.md#debruine2017)) has one smile from each person, too
# few for the protocol. But a smile has two halves. Does the left half pick out its own right half, seen in a mirror?
# With $z = u + jv$ and $x$ measured from the midline, the mirrored field is
#
# $$
# z^{\text{mirror}}(x, y) = -\overline{z(-x, y)}. \tag{2}
# $$
#
# Two shortcuts could fake a match. One smooth field over the whole face ties the halves together, so we register them
# *apart*, each against its own reflection. And a nod moves both halves alike, so we take the best-fitting *rigid*
# motion out of each. Then we subtract the mean half and correlate.

# %%
london = si.datasets.load_london()
halves = {"together": half_smiles(london, apart=False), "apart": half_smiles(london)}
claims = {}
for way, (left, right) in halves.items():
    claims[f"{way}, rigid motion kept"] = half_smile_claims(left, right, remove_rigid=False)
    claims[f"{way}, rigid motion removed"] = half_smile_claims(left, right)
careful = claims["apart, rigid motion removed"]
si.error_rates(careful)

# %% [markdown]
# Step through the people. Some smiles are lopsided, and the lamp lights the two cheeks differently.

# %% tags=["hide-input"]
scores = careful.score.to_numpy().reshape(london.sizes["sample"], -1)
ranks = (scores >= np.diag(scores)[:, None]).sum(axis=1)
compared = cheek_and_mouth(si.Frame())


def show_halves(at):
    sides = {"Left": london.apex[at], "Right": london.apex[at, :, ::-1]}
    panels = []
    for (side, face), half in zip(sides.items(), halves["apart"], strict=True):
        doubled, field = doubled_half(face), half[at] * compared
        panels.append(plots.picture(doubled, f"{side} half, doubled"))
        panels.append(plots.colour_field(field, "The part compared", limit=7, over=doubled))
    return [
        panels,
        f"Score {scores[at, at]:.2f}: its own half ranks {ranks[at]} of {len(ranks)}.",
    ]


plots.explore(
    show_halves,
    at=plots.slider(
        {person: at for at, person in enumerate(london.person.values[:12])},
        "Person",
        start=london.person.item(1),
    ),
    caption="Real: the London set (DeBruine and Jones, CC BY 4.0). Each half is measured in a face "
    "that holds no pixel of the other half.",
    alt="Two symmetric versions of one smiling face, each beside the colours of one cheek's motion.",
)

# %% tags=["rough", "hide-input"]
precautions = si.compare_claims(careful, claims["together, rigid motion kept"])
plots.figure(
    [
        rate_bars(claims),
        f"With both precautions against neither: {precautions}.\n"
        f"With both, {(ranks == 1).sum()} of {len(ranks)} left halves rank their own right half first.",
    ],
    caption="Real: the London set. Equal error rates with 95% intervals over people.",
    alt="Four bars of like length, all far short of guessing.",
)

# %% [markdown]
# The match survives both precautions, so real fields do differ in ways that both cheeks share. But this test flatters.
# Both halves come from one instant, with the same strength, mood, light and pose, so in Eq. 1 they share
# $\mathbf{n}_{ci}$ as well as $\mathbf{s}_c$. A person who never smiled the same way twice would still match their own
# other half (Exercise 2). Faces are also nearly symmetric, so the halves share much of $\mathbf{e}$. The test could
# have counted against the idea of a signature, and did not; it cannot show that a smile repeats.

# %% [markdown] tags=["needs-london"]
# ## Is every skin measured equally well?
#
# A method that follows contrast may do worse on dark skin. We group the sitters by the grey level of their cheeks,
# which is only a rough stand-in for skin tone, and by the ethnicity that they reported. The *residual* is the share of
# the squared difference that is left after warping the real smile. It also counts teeth, which stand out more on dark
# skin. A cleaner measure is the *endpoint error* when each face is bent by a known field and given camera noise.

# %%
fields = si.ffd(london.neutral, london.apex)
known = fields.mean("sample")
noise = np.random.default_rng(100).normal(0, 0.01, (2, *london.neutral.shape))
found = si.ffd(si.warp(london.neutral, known) + noise[0], london.neutral + noise[1])


def over_face(values):
    return values[:, 24:116, 24:104].mean(["y", "x"])


left_over = over_face((si.warp(london.apex, fields) - london.neutral) ** 2)
sitters = pd.DataFrame(
    {
        "cheek": london.neutral[:, 54:66, np.r_[32:46, 82:96]].median(["y", "x"]),
        "ethnicity": london.ethnicity,
        "residual": left_over / over_face((london.apex - london.neutral) ** 2),
        "endpoint error (px)": over_face(si.magnitude(found - known)),
        "folds": si.jacobian(fields).min(["y", "x"]) <= 0,
    }
)
sitters["tone"] = pd.cut(sitters.cheek, [0, 0.45, 0.6, 0.7, 1])

# %% tags=["hide-input"]
from smileid.evaluation.metrics import rate_interval


def summary(values):
    if len(values) < 5:
        return f"{values.mean():.2f} (too few for an interval)"
    return "{:.2f} ({:.2f} to {:.2f})".format(
        values.mean(), *rate_interval(values, values.index)
    )


def show_groups(measure, grouping):
    groups = sitters.groupby(grouping, observed=True)
    points = {str(name): (group.cheek, group[measure]) for name, group in groups}
    table = groups.agg(
        people=("folds", "size"), folded=("folds", "sum"), mean=(measure, summary)
    )
    top = 1.1 * sitters[measure].max()
    chart = plots.curves(
        points, "Grey level of the cheeks", measure, mode="markers", y_range=(0, top)
    )
    return [[chart], [table.rename(columns={"mean": measure}).reset_index()]]


plots.explore(
    show_groups,
    measure=plots.slider(["endpoint error (px)", "residual"], "Measure"),
    grouping=plots.slider({"cheek tone": "tone", "ethnicity": "ethnicity"}, "Group by"),
    caption="Real faces from the London set; the endpoint error uses simulated motion and noise. "
    "A dot is a person. Means have 95% intervals, and “folded” counts fields that fold.",
    alt="A cloud of points against cheek brightness, most of them on the light side, over a table.",
)

# %% tags=["hide-input"]
darkest = sitters.cheek <= 0.45
means = sitters.groupby(darkest)[["endpoint error (px)", "residual"]].mean()
plots.say(
    f"The {darkest.sum()} darkest faces have an endpoint error of {means.iloc[1, 0]:.2f} px and a "
    f"residual of {means.iloc[1, 1]:.2f}. The other {(~darkest).sum()} have {means.iloc[0, 0]:.2f} px "
    f"and {means.iloc[0, 1]:.2f}."
)

# %% [markdown]
# The darkest faces are measured about as well as the rest, and faces of middling tone a little better than either end.
# That did not come free: the deformation evens out contrast over the face alone, a choice made with these very photos
# in view. The groups are small and the studio light is kind, so a modest gap could hide here. Whether error *rates*
# differ between groups takes repeated smiles to find out.

# %% [markdown] tags=["needs-london", "needs-dlib"]
# ## Why not just look at the face?
#
# dlib's ResNet ([King, 2009](../book/bibliography.md#king2009)) turns a face into a short vector, and was trained to
# put one person's vectors close together. Here each smiling photo claims every neutral one. On your own study, the
# control `"appearance"` does the like under the full protocol.

# %%
distances = cdist(si.embed_faces(london.apex), si.embed_faces(london.neutral))
appearance = careful.assign(score=-distances.ravel())
print(si.error_rates(appearance))
print("Appearance against half-smiles:", si.compare_claims(appearance, careful))

# %% [markdown]
# Appearance wins outright, although two photos from one sitting flatter it too. Motion is no rival to it, but may be a
# second opinion: it has to be performed, a still photograph has none, and it may differ between people who look alike.
# [Timing and fusion](timing_and_fusion.py) joins the two. A replayed video fools both, and since a field carries an
# imprint of the face, it is [not anonymous](../book/ethics.md) either.

# %% [markdown]
# ## What we learned
#
# - A measured field holds the face as well as its motion. Simulated people are told apart even when nobody has a
#   personal way of smiling.
# - Controls put a floor under the face's share, but not a ceiling. In the simulator, it outweighs that of style.
# - Folds that mix sessions can flatter a method, so keep sessions whole.
# - The halves of a real smile match each other, but one instant cannot show that a smile repeats.
# - On the London photos, appearance identifies people far better than half a smile does.
#
# ## Exercises
#
# **Exercise 1.** Is the imprint peculiar to the free-form deformation, or to our best classifier? Give everyone the
# same smile, measure it by optical flow, and score it with plain PCA.

# %% tags=["solution"] jupyter={"source_hidden": true}
other = si.motion_controls(
    faces, si.PCA(20), controls=["same smile"], measure=si.optical_flow, impostor_groups=2
)
other[["eer", "low", "high"]].round(2)

# %% [markdown] tags=["solution"]
# It is not: the same smile still beats guessing by far. Any method must fill in the motion of plain skin from the edges
# nearby, and the edges are the face.

# %% [markdown]
# **Exercise 2.** Show that the half-smile test can succeed with no identity at all. Run it on many smiles of one
# simulated person, as if each came from someone else.

# %% tags=["solution"] jupyter={"source_hidden": true}
one = si.datasets.simulate_smiles(n_people=1, n_episodes=40, seed=100)
one["apex"] = si.remove_head_motion(one.neutral, one.apex)
one = one.assign_coords(person=("sample", [f"smile {number}" for number in range(40)]))
eer = si.error_rates(half_smile_claims(*half_smiles(one))).eer
plots.say(f"The EER is {eer:.0%}, although all the smiles are one simulated person's.")
