"""A variational autoencoder that learns in turns with a Dirichlet-process mixture.

The mixture is fitted to the codes, and each code's component is then its prior.
"""

import warnings
from collections.abc import Sequence

import numpy as np
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import BayesianGaussianMixture
from torch import Tensor, nn

from zwitscher_audio_classifier.syllables.scene import Integers
from zwitscher_audio_classifier.syllables.shapes import POINT_LENGTH, Shape, points_of

HIDDEN, CODE = 256, 16
FIRST_STEPS, TURNS, STEPS_A_TURN, BATCH = 400, 4, 100, 64
ERROR_VARIANCE = 0.004  # of the decoder's output
MOST_COMPONENTS = 40
PRIOR_SPREAD = 2.0  # a component's scatter, in units of the variance of all codes


class Autoencoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = _layers(POINT_LENGTH, 2 * CODE)
        self.decoder = _layers(CODE, POINT_LENGTH)

    def encode(self, points: Tensor) -> tuple[Tensor, Tensor]:
        means, log_variances = self.encoder(points * POINT_LENGTH**0.5).chunk(2, dim=1)
        return means, log_variances

    def loss(self, points: Tensor, prior_means: Tensor, prior_variances: Tensor) -> Tensor:
        means, log_variances = self.encode(points)
        codes = means + torch.randn_like(means) * (log_variances / 2).exp()
        errors: Tensor = (self.decoder(codes) / POINT_LENGTH**0.5 - points).square().sum(dim=1)
        spread = (log_variances.exp() + (means - prior_means).square()) / prior_variances
        divergence = (spread + prior_variances.log() - log_variances - 1).sum(dim=1)
        return (errors / ERROR_VARIANCE + divergence).mean() / 2


def sort_deeply(shapes: Sequence[Shape], seconds: Sequence[float], seed: int = 0) -> Integers:
    """A group for each syllable."""
    if len(shapes) < 2:
        return np.zeros(len(shapes), int)
    torch.manual_seed(seed)
    points = torch.from_numpy(points_of(shapes, seconds))
    points -= points.mean(dim=0)
    network = Autoencoder()
    optimiser = torch.optim.Adam(network.parameters(), 1e-3, fused=True)
    prior_means, prior_variances = torch.zeros(len(points), CODE), torch.ones(len(points), CODE)
    for steps in (FIRST_STEPS, *[STEPS_A_TURN] * TURNS):
        for chosen in torch.randint(len(points), (steps, BATCH)):
            optimiser.zero_grad()
            loss = network.loss(points[chosen], prior_means[chosen], prior_variances[chosen])
            torch.autograd.backward(loss)
            optimiser.step()
        with torch.no_grad():
            groups, prior_means, prior_variances = _fit_mixture(network.encode(points)[0], seed)
    return groups


def _fit_mixture(codes: Tensor, seed: int) -> tuple[Integers, Tensor, Tensor]:
    """Each code's component, with that component's means and variances."""
    mixture = BayesianGaussianMixture(
        n_components=min(MOST_COMPONENTS, len(codes)),
        covariance_type="diag",
        weight_concentration_prior_type="dirichlet_process",
        covariance_prior=np.full(CODE, PRIOR_SPREAD * CODE * float(codes.var(dim=0).mean()) + 1e-3),
        mean_precision_prior=0.01,
        max_iter=200,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        groups = mixture.fit_predict(codes.double().numpy())
    means, variances = (
        torch.from_numpy(each[groups]).float() for each in (mixture.means_, mixture.covariances_)
    )
    return groups, means, variances


def _layers(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, outputs))
