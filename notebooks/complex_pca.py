# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Complex PCA
#
# A field is 16,384 arrows. How few numbers are enough to describe a smile?

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

import smileid as si
from smileid import plots

smiles = si.datasets.simulate_smiles(n_people=20, n_episodes=200, seed=100)
fields = si.ffd(smiles.neutral, si.remove_head_motion(smiles.neutral, smiles.apex))
is_new = np.arange(200) >= 160  # the last four people stay out of training
training, new = fields[~is_new], fields[is_new]

counts = [1, 2, 5, 10, 20, 40, 80]
everything = si.PCA(n_components=80).fit(training)
new_codes = everything.transform(new)
rebuilt = {k: everything.inverse_transform(new_codes[:, :k]) for k in counts}


def share_missed(copy, original):
    """Squared error, as a share of the original's squared distance from the mean smile."""
    z = si.to_complex(original)
    return float((abs(copy - z) ** 2).sum() / (abs(z - everything.mean) ** 2).sum())


def show_rebuilt(k, at):
    copy = rebuilt[k][at]
    return [
        plots.colour_field(new[at], "Measured", limit=7),
        plots.colour_field(copy, f"From {k} complex number{'s' * (k > 1)}", limit=7),
        plots.colour_field(si.to_complex(new[at]) - copy, "What is missed", limit=7),
        f"Missed: {share_missed(copy, new[at]):.0%} of what sets this smile apart from the mean.",
    ]


plots.explore(
    show_rebuilt,
    k=plots.slider(counts, "Modes k", start=5),
    at=plots.slider({new.person.item(at): at for at in (0, 10, 20, 30)}, "Person"),
    caption="Simulated faces, measured fields. The smile of someone whom the model has never "
    "seen, rebuilt from a few numbers. The broad shape comes first, and the details last.",
    alt="Three colour-coded fields: a smile, a smoother copy of it, and their faint difference.",
)

# %% [markdown]
# ## The directions in which smiles differ
#
# Smiles have much in common, and neighbouring pixels move together, so the fields fill only a thin slice of the space
# that they could. Principal component analysis finds that slice. Write each field in its
# [complex form](vector_fields.py) as a vector $\mathbf{x}$ of $p$ numbers, take off the mean smile $\mathbf{m}$, and
# put the $n$ training fields side by side as the columns of $\mathbf{X}$. We want the $k$ orthonormal *modes*, the
# columns of $\mathbf{B}$, whose combinations come closest to those fields:
#
# $$
# \min_{\mathbf{B}} \; \lVert \mathbf{X} - \mathbf{B}\mathbf{B}^H\mathbf{X} \rVert^2. \tag{1}
# $$
#
# They are the leading eigenvectors of $\mathbf{X}\mathbf{X}^H$. A field's *code* and the field that the code rebuilds
# are then
#
# $$
# \mathbf{y} = \mathbf{B}^H(\mathbf{x} - \mathbf{m}), \qquad \hat{\mathbf{x}} = \mathbf{m} + \mathbf{B}\mathbf{y}.
# \tag{2}
# $$
#
# This is the PCA of [eigenfaces](../book/bibliography.md#turk1991), with a conjugate transpose in place of each
# transpose.

# %%
model = si.PCA(n_components=20).fit(training)
codes = model.transform(new)
print("modes:", dict(model.components.sizes))
print("codes:", dict(codes.sizes), codes.dtype)

# %% [markdown]
# ## A small matrix does the work
#
# $\mathbf{X}\mathbf{X}^H$ has $p^2$ entries, a quarter of a billion. But $n$ fields span at most $n$ directions, and
# the $n \times n$ *Gram matrix* of their inner products has the same non-zero eigenvalues. If
# $\mathbf{X}^H\mathbf{X} = \mathbf{U}\boldsymbol{\Lambda}\mathbf{U}^H$, then
#
# $$
# \mathbf{B} = \mathbf{X}\,\mathbf{U}_k\,\boldsymbol{\Lambda}_k^{-1/2}, \tag{3}
# $$
#
# where $\mathbf{U}_k$ holds the $k$ leading columns. Here is Eq. 3 for the first mode, checked against the library.

# %%
X = (si.to_complex(training) - model.mean).values.reshape(len(training), -1).T
eigenvalues, U = np.linalg.eigh(X.conj().T @ X)
first = X @ U[:, -1] / np.sqrt(eigenvalues[-1])
print(f"|inner product| = {abs(np.vdot(first, model.components[0])):.6f}")

# %% [markdown]
# ## Amplitude and phase
#
# Why did that check need an absolute value? If $\mathbf{b}$ is an eigenvector, so is $e^{j\theta}\mathbf{b}$, which is
# the same field with every arrow turned by $\theta$. So that figures repeat, `smileid` turns each mode until its
# longest arrow points to the right.
#
# A code is complex for the same reason. Its *amplitude* says how much of the mode to add, and its *phase* says how far
# to turn the arrows first. Set the phase to 180° and the mode is subtracted. Then try 90°, where a pull outward
# becomes a swirl.


# %% tags=["hide-input"]
def show_mode(mode, amplitude, phase):
    sigma = np.sqrt(model.variance.item(mode))
    added = amplitude * sigma * np.exp(1j * np.radians(phase)) * model.components[mode]
    face = smiles.neutral[0]
    return [
        plots.picture(face, "The mode, arrows doubled").arrows(added, step=10, scale=2),
        plots.colour_field(added, "The mode", limit=4),
        plots.colour_field(model.mean + added, "Added to the mean smile", limit=7),
    ]


plots.explore(
    show_mode,
    mode=plots.slider({str(mode + 1): mode for mode in range(3)}, "Mode"),
    amplitude=plots.slider([1, 2, 3], "Amplitude (σ)", start=2),
    phase=plots.slider(range(0, 360, 45), "Phase (°)"),
    caption="Simulated faces, measured fields. Amplitude deepens the colours, and phase turns "
    "them all around the wheel together. σ is the spread of that mode's training codes.",
    alt="Arrows on a face, the same field in colour, and the mean smile changed by it.",
)

# %% [markdown]
# One complex mode therefore covers two real directions, a pattern and its quarter turn. That is a bargain only if
# faces make the turned pattern too. [Complex LDA](complex_lda.py) tests whether it helps.
#
# ## How many modes?
#
# With enough modes, PCA rebuilds its training set exactly, which proves nothing. The fair test is on other people.

# %% tags=["hide-input"]
total = (abs(X) ** 2).sum() / (len(training) - 1)
missed = {
    "Training smiles": (
        counts,
        [100 - 100 * float(everything.variance[:k].sum()) / total for k in counts],
    ),
    "New people": (counts, [100 * share_missed(rebuilt[k], new) for k in counts]),
}
plots.figure(
    [
        plots.curves(
            missed, "Modes k", "Variance missed (%)", mode="lines+markers", y_range=(0, 100)
        ),
        f"With 20 modes: {missed['Training smiles'][1][4]:.0f}% missed in training, and "
        f"{missed['New people'][1][4]:.0f}% for new people.",
    ],
    caption="Simulated. A few dozen modes hold most of a smile, also for new people. The "
    "gap between the curves is what the training people had to themselves.",
    alt="Two falling curves. The one for new people stays a little above the other.",
)

# %% [markdown]
# ## What we learned
#
# - PCA writes a field as the mean smile plus a few modes, and finds them from a small Gram matrix.
# - A complex code scales a mode and turns its arrows. A mode's own phase is a convention.
# - PCA keeps what *varies*, whether that is the person, the strength of the smile or the tilt of the head. It never
#   sees a name.
#
# ## Exercises
#
# **Exercise 1.** Turn every arrow of every training field by 40°. What happens to the modes, and to the codes?

# %% tags=["solution"] jupyter={"source_hidden": true}
turned = si.to_complex(training) * np.exp(1j * np.radians(40))
again = si.PCA(n_components=20).fit(turned)
ratio = again.transform(turned)[0, 0] / model.transform(training)[0, 0]
plots.say(
    f"No mode changes by more than {abs(again.components - model.components).max():.4f}, "
    f"and the codes turn by {np.angle(ratio.item(), deg=True):.0f}°."
)

# %% [markdown]
# **Exercise 2.** Are the leading modes about *who* smiles? Correlate their codes with the size of each smile.

# %% tags=["solution"] jupyter={"source_hidden": true}
size = si.magnitude(training).mean(["y", "x"]).values
leading = model.transform(training).values[:, :4]
# A complex code has two parts, so take the best straight-line fit from both.
parts = np.stack([leading.real, leading.imag], axis=-1).transpose(1, 0, 2)
fits = [part @ np.linalg.lstsq(part, size - size.mean())[0] for part in parts]
pd.DataFrame(
    {"correlation with size": [np.corrcoef(fit, size)[0, 1] for fit in fits]},
    pd.Index([1, 2, 3, 4], name="mode"),
).round(1)

# %% [markdown] tags=["solution"]
# Some of them largely track how big the smile is, which changes from one smile to the next. A method that is told
# the names can learn to look past that.
