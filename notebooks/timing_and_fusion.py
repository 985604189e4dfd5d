# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Timing and fusion
#
# Two frames say where a smile went, but not how it got there. Does its pace help to tell who is smiling? And what
# happens when we stop ignoring what the face looks like?

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

import smileid as si
from smileid import plots

shown = si.datasets.simulate_clips(3, 3, frame_rate=10, seed=114)
shown_frames = si.remove_head_motion(shown.frames.isel(time=0), shown.frames)
shown_tracks = si.track_smile(shown_frames, steps=13)
people = {name: at for at, name in enumerate(shown.person.values)}


def show_moment(time, person):
    return [
        plots.picture(
            shown.frames[person].sel(time=time, method="nearest"), f"{time:.1f} s"
        ),
        plots.smile_course(shown_tracks.isel(sample=person), mark=time, height=260),
    ]


plots.explore(
    show_moment,
    time=plots.slider(np.arange(20) / 5, "Time (s)", start=1.2),
    person=plots.slider(people, "Person"),
    caption="Simulated. A clip of one smile, and the smile's strength as measured from its frames.",
    alt="A face beside a curve that rises, holds level and falls, with a trapezoid fitted to it.",
)

# %% [markdown]
# Drag through the clip, then change the person. A smile has three phases: it grows during the *onset*, holds at the
# *apex*, and fades during the *offset*. [The smile paper](../book/bibliography.md#zafeiriou2011) used the apex alone
# and left the rest to future work.
#
# **Every face in this chapter is simulated, and a simulation can only give back what was put into it.** We gave each
# person a pace of their own, so a sound method must find one. That tests the method. Whether real people keep their
# pace from one day to the next is a question for real recordings, and a later section shows how to ask it.
#
# ## Following the skin
#
# We could measure every frame against the first. But a broad smile shows teeth and creases that match nothing in a
# neutral face, and a flow can lose its grip just when the smile is largest. Neighbouring frames always look alike.
# So we take the [optical flow](optical_flow.py) $\mathbf{f}_t$ from each frame to the next, read it where the skin has
# got to, and add it on:
#
# $$
# \mathbf{d}_{t+1}(\mathbf{p}) = \mathbf{d}_t(\mathbf{p}) + \mathbf{f}_t\big(\mathbf{p} + \mathbf{d}_t(\mathbf{p})\big),
# \qquad \mathbf{d}_0 = 0. \tag{1}
# $$
#
# The price is drift: small errors add up, so the curve above does not always return to zero.
#
# The smile's *strength* is how much of the apex field $\mathbf{d}_\ast$ each field contains, with weights $w$ that
# favour the corners of the mouth:
#
# $$
# a(t) \propto \sum_\mathbf{p} w(\mathbf{p}) \, \mathbf{d}_t(\mathbf{p}) \cdot \mathbf{d}_\ast(\mathbf{p}). \tag{2}
# $$
#
# A trapezoid fitted to $a(t)$ gives four moments $t_0, \dots, t_3$, and between them the three durations. We also keep
# the speed of the mouth corners on the way up and on the way down, in eye distances a second. Here is a whole study,
# filmed small and at few frames a second so that it runs quickly.

# %%
small = si.Frame(64, 64, eye_distance=24, eye_row=18)
clips = si.datasets.simulate_clips(14, 112, frame=small, frame_rate=7, seed=101)
frames = si.remove_head_motion(clips.frames.isel(time=0), clips.frames)
tracks = si.track_smile(frames).dropna("sample")

medians = tracks.timing.astype(float).groupby("person").median()
medians.to_pandas().head(4).round(2)

# %% [markdown]
# ## The same smile at any speed
#
# To compare the *shapes* of two smiles on their way up, we first take the pace out. Stretch each phase to length one,
# so that the onset runs from step 0 to 1, the apex from 1 to 2 and the offset from 2 to 3:
#
# $$
# \tilde{\mathbf{d}}(k + r) = \mathbf{d}_{\,t_k + r\,(t_{k+1} - t_k)}, \qquad k = 0, 1, 2, \quad 0 \le r \le 1. \tag{3}
# $$
#
# This is `tracks.track`. Step through it: the three people reach each step at different times, yet rise and fall
# together.


# %% tags=["hide-input"]
def show_step(step):
    panels = []
    for name, at in people.items():
        smile = shown_tracks.isel(sample=at)
        time = np.interp(step, range(4), smile.moments)
        field = smile.track.sel(step=step)
        panels.append(
            plots.colour_field(
                field, f"{name} at {time:.1f} s", limit=7, over=smile.neutral
            )
        )
    return panels


plots.explore(
    show_step,
    step=plots.slider(shown_tracks.step.values, "Step", start=0.75),
    caption="Simulated. Three measured smiles at the same step of normalised time.",
    alt="Three faces whose cheeks take on colour together as the step moves towards the apex.",
)

# %% [markdown]
# ## Three kinds of evidence
#
# The [verification protocol](verification.py) takes any table of features, so timing goes through it just as a field
# does. We use logarithms, because a slow smile is slower by a factor and not by a fixed time. For appearance,
# [the expression-tolerant distance](leave_one_out.py) compares each smiling face with the enrolled neutral ones.
# Folds keep each session whole, so no claim meets a recording from its own day.

# %%
protocol = {"folds": "session", "impostor_groups": 5}
similarity = -si.expression_distances(tracks.neutral, tracks.apex)

motion = si.verification_scores(tracks.field, **protocol)
timing = si.verification_scores(np.log(tracks.timing), **protocol)
appearance = si.claims_from_similarity(similarity, tracks.apex, **protocol)

# %% [markdown]
# A simulated person never ages, shaves or changes their hair, so appearance is nearly faultless here and leaves nothing
# to improve. To see fusion at work we also match faces shrunk to 8×8 pixels.

# %%
tiny = tracks[["neutral", "apex"]].coarsen(y=8, x=8).mean()
similarity = -si.expression_distances(tiny.neutral, tiny.apex)
thumbnail = si.claims_from_similarity(similarity, tracks.apex, **protocol)

# %% [markdown]
# Two scores help each other when they fail on different claims. Mix a second score into the motion score
# below, and look for the share at which the error is lowest.


# %% tags=["hide-input"]
def eer(claims):
    scores, genuine = claims.score, claims.genuine
    return 100 * si.equal_error_rate(genuine=scores[genuine], impostor=scores[~genuine])


def standard(claims):
    return claims.assign(score=(claims.score - claims.score.mean()) / claims.score.std())


others = {"Timing": timing, "Thumbnail": thumbnail, "Appearance": appearance}
others = {name: standard(claims) for name, claims in others.items()}
first, shares = standard(motion), np.linspace(0, 1, 11)
mixed = {
    name: [eer(first.assign(score=(1 - s) * first.score + s * other.score)) for s in shares]
    for name, other in others.items()
}


def show_mix(name, at):
    line = {name: (shares, np.round(mixed[name], 2))}
    return [
        plots.score_plane(first, others[name], "Motion score (σ)", f"{name} score (σ)"),
        plots.curves(
            line, f"Share of {name.lower()}", "EER (%)", mark=shares[at], y_range=(-1, 45)
        ),
        f"EER {mixed[name][at]:.1f}%",
    ]


plots.explore(
    show_mix,
    name=plots.slider(list(others), "Second score"),
    at=plots.slider(
        {f"{s:.0%}": at for at, s in enumerate(shares)}, "Its share", start="20%"
    ),
    caption="Simulated. Claims by two of their scores, and the error of a mixture of the two.",
    alt="Two overlapping clouds of claims, and a curve of error rate against the share in the mix.",
)

# %% [markdown]
# ## Fusion without peeking
#
# If you found the lowest point, you cheated: you chose the share on the very claims that you then scored. The weights
# must come from somewhere else. We add the scores $s_i$ as
#
# $$
# \ell = c_0 + \sum_i c_i s_i, \qquad c_i \ge 0 \text{ for } i \ge 1, \tag{4}
# $$
#
# and fit the $c_i$ by logistic regression, with genuine and impostor claims counting equally. Then $\ell$ estimates a
# log-likelihood ratio: the scores are $e^\ell$ times as likely from the right person as from an impostor.
# `fuse_scores` fits the weights for each claim on *other people's* claims. Neither the person who smiled nor the
# person claimed appears in them, on either side.

# %%
with_timing = si.fuse_scores(motion=motion, timing=timing)
with_thumbnail = si.fuse_scores(motion=motion, thumbnail=thumbnail)
everything = si.fuse_scores(motion=motion, timing=timing, appearance=appearance)
{name: round(weight, 1) for name, weight in everything.attrs["weights"].items()}

# %% tags=["hide-input"]
line_ups = {
    "Timing": timing,
    "Motion": motion,
    "Motion + timing": with_timing,
    "Thumbnail": thumbnail,
    "Motion + thumbnail": with_thumbnail,
    "Appearance": appearance,
    "Motion + timing + appearance": everything,
}
rows = []
for name, claims in line_ups.items():
    rates = si.error_rates(claims)
    percent = np.round(100 * np.array([rates.eer, *rates.eer_interval]), 1)
    accepts = f"{rates.false_accepts} of {rates.impostor_claims}"
    rows.append(
        [name, *percent, accepts, f"{rates.false_rejects} of {rates.genuine_claims}"]
    )
table = pd.DataFrame(
    rows, columns=["Evidence", "EER (%)", "From", "To", "False accepts", "False rejects"]
)
plots.figure(
    [[plots.bars(table, "Evidence", "EER (%)", interval=("From", "To"))], [table]],
    caption="Simulated. Equal error rates across sessions, with 95% intervals over people.",
    alt="Seven bars. Timing alone has by far the highest error.",
)

# %% [markdown]
# Overlapping intervals settle nothing here. The rows share their people, so the right test is a paired one.


# %%
def verdict(question, fused, alone):
    change = si.compare_claims(fused, alone)
    low, high = change.interval
    answer = "Yes" if high < 0 else "No, worse" if low > 0 else "No clear gain"
    plots.say(f"{question} {answer}. {change}.")


verdict("Does timing add to motion?", with_timing, motion)
verdict("Does a thumbnail add to motion?", with_thumbnail, motion)
verdict("Does motion add to a thumbnail?", with_thumbnail, thumbnail)
verdict("Do motion and timing add to appearance?", everything, appearance)

# %% [markdown]
# A study this small can only show large effects, and weights learned from a few people can do harm.
# [Results and benchmarks](../book/results.md) repeats it with more people.
#
# ## A result that is too good
#
# The track holds far more numbers than the timing does, so why not verify with it? Try the whole track, then its apex
# alone, and then two controls: the simulator's true field, and the track's last step, when the smile has gone.

# %%
parts = {
    "Whole track": tracks.track,
    "Track at the apex": tracks.track.sel(step=slice(1, 2)).mean("step"),
    "True field": clips.field,
    "Track after the smile": tracks.track.sel(step=3),
}
for name, fields in parts.items():
    rates = si.error_rates(si.verification_scores(fields, **protocol))
    print(f"{name + ':':23}", str(rates).splitlines()[0])

# %% [markdown]
# The whole track does worse than its apex, because `Signature` spreads a fixed number of features over all the steps.
# But the tracked apex beats the *true* field, which should make us suspicious. The last line gives the reason: with
# the smile all but gone, people are still told apart far better than by chance. The drift of Eq. 1 is not random. It
# depends on a face's edges, hair and texture, as the colours outside the cheeks showed in "The same smile at any
# speed". So appearance has leaked into a
# measure of motion, and a gain from the track cannot be credited to dynamics. Five timing features leave far less room
# for such a leak. The two-frame field behind our motion score has the same leak: as
# [Is it really motion?](really_motion.py) shows, it owes more to the face's shape and looks than to smiling style.
#
# ## What the simulator put there
#
# How much timing is worth here is our own choice. `Variation.style` sets how far people's habits differ, against the
# changes from one smile to the next. Turn it down to zero and everyone has the same pace. Turn it up and timing
# becomes a good signature. Nothing in this book says where real people lie.

# %% tags=["hide-input"]
paces = {}
for style in (0, 0.5, 1, 2, 3):
    variation, dot = si.datasets.Variation(style=style), si.Frame(8, 8, 3, 2)
    truth = si.datasets.simulate_clips(
        20, 160, 4, variation, dot, seed=102, images=False, duration=20, frame_rate=0.1
    )
    durations = truth.moments.isel(smile=0).diff("moment")
    paces[style] = (
        durations,
        si.error_rates(si.verification_scores(np.log(durations), **protocol)),
    )


def show_style(style):
    durations, rates = paces[style]
    own = {
        name: smiles.values.round(2) for name, smiles in durations[:32].groupby("person")
    }
    clouds = {name: (smiles[:, 0], smiles[:, 2]) for name, smiles in own.items()}
    axes = {"x_range": (0.1, 3), "y_range": (0.1, 4), "log_x": True, "log_y": True}
    chart = plots.curves(clouds, "Onset (s)", "Offset (s)", mode="markers", **axes)
    ticks = {"tickvals": [0.125, 0.25, 0.5, 1, 2, 4]}
    return [
        chart.update_layout(xaxis=ticks, yaxis=ticks, height=380),
        str(rates).splitlines()[0],
    ]


plots.explore(
    show_style,
    style=plots.slider(list(paces), "Personal style", start=1),
    caption="Simulated. The true durations of four people's smiles, and the error of verifying a "
    "larger cohort by true durations alone.",
    alt="Four clouds of points that draw apart as the amount of personal style grows.",
)

# %% [markdown]
# ## On your own recordings
#
# Film at least four people, on two or more days, from a neutral face until each smile has faded. With a
# [manifest](own_recordings.py) of the videos, `smile_tracks` finds, aligns and tracks every episode:
#
# ```python
# tracks = si.smile_tracks(si.read_manifest("study.csv"))
# similarity = -si.expression_distances(tracks.neutral, tracks.apex)
#
# motion = si.verification_scores(tracks.field, folds="session")
# timing = si.verification_scores(np.log(tracks.timing), folds="session")
# appearance = si.claims_from_similarity(similarity, tracks.apex, folds="session")
#
# si.compare_claims(si.fuse_scores(motion=motion, timing=timing), motion)
# si.error_rates(si.fuse_scores(motion=motion, timing=timing, appearance=appearance))
# ```
#
# With pairs of photos, use `smile_faces` and leave out the timing. The trapezoid describes one rise and one fall, so
# split a long laugh into its separate smiles.
#
# ## What we learned
#
# - Adding up the flow between neighbouring frames follows a smile, and a fitted trapezoid gives its phases.
# - At the amount of style that we simulate, timing beats chance but adds nothing clear to the apex field.
# - Fusion can pay when two scores are of like quality and fail on different claims. Its weights must be learned on
#   other people, and its gain must pass a paired comparison.
# - A tracked field carries the look of a face as well as its motion, so check any gain against a control.
# - All of this tests the tools. It is no evidence about the timing of real smiles.
#
# ## Exercises
#
# **Exercise 1.** Play a clip at half speed by doubling its `time`. What should happen to `timing`, and to `track`?

# %% tags=["solution"] jupyter={"source_hidden": true}
usual = si.track_smile(shown_frames[0])
slow = si.track_smile(shown_frames[0].assign_coords(time=2 * shown.time))
ratios = (slow.timing / usual.timing).values
change = abs(slow.track - usual.track).max()
plots.say(
    f"The onset lasts {ratios[0]:.1f} times as long, at {ratios[3]:.1f} times the "
    f"speed. The track changes by {change:.1f} px, because Eq. 3 removes the pace."
)

# %% [markdown]
# **Exercise 2.** Fuse motion with a score that is pure noise. What weight does the noise get, and what would a plain
# average of the two have cost?

# %% tags=["solution"] jupyter={"source_hidden": true}
noise = motion.assign(score=np.random.default_rng(0).normal(size=len(motion)))
fused = si.fuse_scores(motion=motion, noise=noise)
average = motion.assign(score=standard(motion).score + noise.score)
weights = fused.attrs["weights"]
plots.say(
    f"Noise gets a weight of {weights['noise']:.1f}, and motion "
    f"{weights['motion']:.1f}. The EER is {eer(motion):.1f}% for motion alone, "
    f"{eer(fused):.1f}% fused and {eer(average):.1f}% averaged."
)
