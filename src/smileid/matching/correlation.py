"""The smile paper's score. The chapter "The verification protocol" explains it."""

import numpy as np


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Scale each row to length one; a row of zeros stays as it is."""
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-30)


def correlation(probes: np.ndarray, references: np.ndarray) -> np.ndarray:
    """Re(yᴴyᵢ) / (‖y‖‖yᵢ‖) between every row y of `probes` and every row yᵢ of `references`."""
    return (unit_rows(probes).conj() @ unit_rows(references).T).real


def best_match(scores: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Reduce (probe, reference) scores to each person's best, in the order of the sorted `owners`."""
    order = np.argsort(owners, kind="stable")
    return np.maximum.reduceat(scores[:, order], np.unique(owners[order], return_index=True)[1], axis=1)
