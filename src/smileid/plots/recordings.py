"""Checking what was measured in a study. The chapter "Your own recordings" shows how."""

from pathlib import Path

import numpy as np
import xarray as xr

from ..capture.smiles import failures
from ..fields import warp
from ..frames import Frame
from .controls import Figure, explore, slider
from .panels import Panel
from .pictures import colour_field, picture, scalar_map


def episode_panels(episode: xr.Dataset, size: int = 150) -> list[Panel]:
    """One episode's neutral and apex face, its field, and what the field leaves unexplained."""
    neutral, limit = episode["neutral"], round(Frame.of(episode["neutral"]).eye_distance / 6)
    left = abs(warp(episode["apex"], episode["field"]) - neutral) / (float(neutral.std()) or 1)
    return [
        picture(neutral, "Neutral", size=size),
        picture(episode["apex"], "Apex", size=size),
        colour_field(episode["field"], "Field", limit=limit, size=size),
        scalar_map(left, "Residual", limits=(0, 2), unit="σ", size=size),
    ]


def contact_sheet(faces: xr.Dataset, per_page: int = 4, *, caption: str = "", alt: str = "") -> Figure:
    """Page through the episodes of `smile_faces`: neutral, apex, field and residual.

    The episodes come as listed, or with the suspects first: a large residual suggests a turned head or a
    mismatched pair, and little motion a missed smile. The residual is in standard deviations of the neutral
    face, and the motion is the 95th percentile over the picture. See the chapter "Your own recordings".

    Examples
    --------
    >>> sheet = si.plots.contact_sheet(si.datasets.simulate_smiles(n_people=2, n_episodes=6))
    >>> sheet.sliders["page"].names
    ['1–4', '5–6']
    """
    if not isinstance(faces, xr.Dataset) or not {"neutral", "apex", "field"} <= set(faces):
        raise ValueError("A contact sheet needs the faces beside the fields. Pass what smile_faces returns.")
    count, episodes = faces.sizes["sample"], faces[["neutral", "apex", "field"]].transpose("sample", ...)
    arrays = (variable.values for variable in episodes.values())
    residuals, motions = np.transpose([_summary(*episode) for episode in zip(*arrays, strict=True)])
    orders = {
        "As listed": np.arange(count),
        "Most residual": (-residuals).argsort(),
        "Least motion": motions.argsort(),
    }
    pages = {f"{at + 1}–{min(at + per_page, count)}": at for at in range(0, count, per_page)}

    def show(page: int, order: np.ndarray) -> list[Panel | list[Panel]]:
        rows: list[Panel | list[Panel]] = []
        for at in order[page : page + per_page]:
            episode = faces.isel(sample=at)
            numbers = f"motion {motions[at]:.1f} px · mean residual {residuals[at]:.2f} σ"
            rows += [f"{_title(episode)} · {numbers}", episode_panels(episode)]
        return [*rows, f"{count:,} episodes were measured, and {len(failures(faces)):,} could not be."]

    return explore(
        show,
        page=slider(pages, "Episodes"),
        order=slider(orders, "Order"),
        caption=caption or f"Source: {faces['neutral'].attrs.get('source', 'not recorded')}.",
        alt=alt
        or "Rows of four pictures: a neutral face, its smile, the field between them and the residual.",
    )


def _summary(neutral: np.ndarray, apex: np.ndarray, field: np.ndarray) -> tuple[float, float]:
    residual = abs(warp(apex, field).values - neutral).mean() / (neutral.std() or 1)
    return residual, np.percentile(np.hypot(*field), 95)


def _title(episode: xr.Dataset) -> str:
    labels = {name: episode[name].item() for name in episode.coords if episode[name].ndim == 0}
    parts = [f"{name} {labels[name]}" for name in ("row", "person", "session") if labels.get(name, "") != ""]
    if "source" in labels:
        parts.append(Path(labels["source"]).name)
    if np.isfinite(labels.get("apex_frame", np.nan)):
        parts.append(f"frames {labels['neutral_frame']:.0f} and {labels['apex_frame']:.0f}")
    return " · ".join(parts)
