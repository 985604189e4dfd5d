"""PCA, LDA and ICA behind one interface."""
