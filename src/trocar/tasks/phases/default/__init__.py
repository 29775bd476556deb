"""The default phase recipe: three frame classifiers, fused, then decoded by a hidden Markov model.

    features -> projection -> classifiers -> fusion -> decoder -> phase, calibrated confidence

Each phase is split into two *stages*, its first and second half. Those are the classifiers' classes
and the HMM's states. Start inputs at `inference` or `training`.
"""
