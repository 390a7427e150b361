"""The likelihood of a binned track, and its maximum near a starting point.

In a bin of n snapshots, the source has a steady power and a new phase each second, in white
noise. If the channels hear it as the vector h, in units of the noise, and the bin's scatter
matrix is S, the log-likelihood beyond that of noise alone is

    ln ₀F₁(; n; n hᴴSh) - n hᴴh.

Every parameter is in standard deviations from the centre of its Gaussian prior. The source's
level may also wander from bin to bin, as a first-order Markov process.
"""

import math
from typing import NamedTuple

import numpy as np

from fathomline.acoustics.arrays import Complex, Index, Real
from fathomline.acoustics.compiled import compiled

LEVEL, NOISE, DEPTH, RANGE = range(4)
"""Where each parameter is. The range errors start at RANGE, and the sea's come after them."""

_MAX_STEPS = 25


class Bins(NamedTuple):
    """Runs of snapshots, pooled. The likelihood needs no more of them."""

    start: Index
    snapshots: Real
    range_m: Real
    elapsed_s: Real
    scatter: Complex
    """The sum of y yᴴ, shaped [bin, channel, channel]."""


class Model(NamedTuple):
    """One sea, seen from one track. The tables are those of `Sea`."""

    spacing_m: float
    k: Complex
    phases: Complex
    excitations: Complex
    responses: Complex
    """Shaped [1 + parameter, channel, mode]."""
    row_m: float
    """The step in depth of `excitations`."""
    depth_m: float
    """The centre of the prior on depth."""
    depth_width_m: float
    range_errors_m: Real
    """What each range parameter adds to each bin's range, shaped [parameter, bin]."""
    wander: Real
    """The precision of the log amplitude's wander: its diagonal, and the entries beside that."""
    noise_width: float
    energy: float
    """Of all samples, including the part that no mode could explain."""
    samples: int
    trust: float
    """Multiplies the log-likelihood. Below one where the model is known not to fit."""


@compiled
def _at_depth(model: Model, depth_m: float) -> Complex:
    """The excitations, their changes, and last their derivative in depth: [table, node, mode]."""
    tables, nodes, rows, modes = model.excitations.shape
    position = min(abs(depth_m) / model.row_m, rows + 3.0)
    row = min(int(position), rows - 2)
    per_width = math.copysign(model.depth_width_m / model.row_m, depth_m)
    local = np.zeros((tables + 1, nodes, modes), np.complex128)
    for table in range(tables):
        for node in range(nodes):
            for mode in range(modes):
                upper = model.excitations[table, node, row, mode]
                rise = model.excitations[table, node, row + 1, mode] - upper
                local[table, node, mode] = upper + rise * (position - row)
                if table == 0:
                    local[tables, node, mode] = rise * per_width
    return local


@compiled
def _moved(tables: Complex, shifts: Real) -> Complex:
    """The first table, plus each of the next ones times its parameter."""
    total: Complex = tables[0].copy()
    for table in range(len(shifts)):
        for row in range(total.shape[0]):
            for mode in range(total.shape[1]):
                total[row, mode] += shifts[table] * tables[table + 1, row, mode]
    return total


@compiled
def predict(model: Model, bins: Bins, values: Real, heard: Complex) -> None:
    """Fill `heard` [bin, parameter, channel] with each bin's field, and its derivatives.

    The field itself is at LEVEL, since it is its own derivative in log amplitude.
    """
    first_sea = RANGE + len(model.range_errors_m)
    shifts = values[first_sea:]
    local = _at_depth(model, model.depth_m + model.depth_width_m * values[DEPTH])
    excitations, responses = _moved(local, shifts), _moved(model.responses, shifts)
    k, phases = _moved(model.k, shifts), _moved(model.phases, shifts)
    amplitudes = np.zeros((len(values), k.shape[1]), np.complex128)
    for index in range(len(bins.snapshots)):
        distance = bins.range_m[index]
        for error in range(len(model.range_errors_m)):
            distance += values[RANGE + error] * model.range_errors_m[error, index]
        distance = max(distance, 1.0)
        node = min(int(distance / model.spacing_m), len(k) - 2)
        far = distance / model.spacing_m - node
        near, beyond = 1 - far, far * far * model.spacing_m / 2
        before = far * model.spacing_m - beyond
        spread = 1 / math.sqrt(distance)
        for mode in range(k.shape[1]):
            phase = phases[node, mode] + before * k[node, mode] + beyond * k[node + 1, mode]
            wave = complex(math.cos(phase.real), -math.sin(phase.real)) * (
                spread * math.exp(min(phase.imag, 0.0))
            )
            start, end = excitations[node, mode], excitations[node + 1, mode]
            amplitude = amplitudes[LEVEL, mode] = wave * (near * start + far * end)
            amplitudes[DEPTH, mode] = wave * (
                near * local[-1, node, mode] + far * local[-1, node + 1, mode]
            )
            outward = wave * (end - start) * (1 / model.spacing_m) - amplitude * (
                1j * (near * k[node, mode] + far * k[node + 1, mode]) + 0.5 / distance
            )
            for error in range(len(model.range_errors_m)):
                amplitudes[RANGE + error, mode] = outward * model.range_errors_m[error, index]
            for table in range(1, len(shifts) + 1):
                phase = model.phases[table, node, mode] + before * model.k[table, node, mode]
                phase += beyond * model.k[table, node + 1, mode]
                excitation = near * local[table, node, mode] + far * local[table, node + 1, mode]
                amplitudes[first_sea + table - 1, mode] = wave * excitation - 1j * phase * amplitude
        for parameter in range(len(values)):
            table = parameter - first_sea + 1
            for channel in range(len(responses) if parameter != NOISE else 0):
                total = 0j
                for mode in range(k.shape[1]):
                    total += responses[channel, mode] * amplitudes[parameter, mode]
                for mode in range(k.shape[1] if table > 0 else 0):
                    total += model.responses[table, channel, mode] * amplitudes[LEVEL, mode]
                heard[index, parameter, channel] = total


@compiled
def _dot(left: complex, right: complex) -> float:
    return left.real * right.real + left.imag * right.imag


@compiled
def _score(
    model: Model, bins: Bins, heard: Complex, gains: Real, log_noise: float, own: Real, joint: Real
) -> float:
    """The log-likelihood. Also fills in its Fisher information, with its gradient as a last column.

    `joint` is for the parameters; `own` has a row for each bin's own log amplitude.
    """
    _, size, channels = heard.shape
    precision = math.exp(-log_noise)
    total = -model.energy * precision - model.samples * log_noise
    joint[:] = 0
    joint[NOISE, size] = (model.energy * precision - model.samples) * model.noise_width
    joint[NOISE, NOISE] = (model.samples - bins.snapshots.sum()) * model.noise_width**2 + 1e-9
    pulled, along = np.zeros(channels, np.complex128), np.zeros(size, np.complex128)
    for index in range(len(bins.snapshots)):
        n, gain, field = bins.snapshots[index], precision * math.exp(2 * gains[index]), heard[index]
        norm, match = 1e-300, 0.0
        for row in range(channels):
            pulled[row] = 0
            for column in range(channels):
                pulled[row] += bins.scatter[index, row, column] * field[LEVEL, column]
            norm += _dot(field[LEVEL, row], field[LEVEL, row])
            match += _dot(field[LEVEL, row], pulled[row])
        snr, x2 = gain * norm, 4 * n * gain * precision * match
        # Amos's bound on the ratio of Bessel functions, integrated.
        root = math.sqrt(x2 + (n + 0.5) ** 2)
        total += root - n - 0.5 - (n - 0.5) * math.log((n - 0.5 + root) / (2 * n)) - n * snr
        pull = 2 * precision / (n - 0.5 + root)

        turning = 2 * n * gain * snr / (1 + snr)
        swelling = 4 * n * gain * gain / (1 + 2 * snr)
        by_noise = 2 * n * gain / (1 + 2 * snr) * model.noise_width
        for first in range(size):
            if first == NOISE:
                continue
            along[first], slope = 0j, 0.0
            for row in range(channels):
                along[first] += field[LEVEL, row].conjugate() * field[first, row]
                slope += _dot(pulled[row], field[first, row])
            slope = 2 * n * gain * (pull * slope - along[first].real)
            joint[first, size] += slope
            joint[max(first, NOISE), min(first, NOISE)] += by_noise * along[first].real
            own[index, first] = swelling * norm * along[first].real
            if first == LEVEL:
                own[index, size] = slope
            for second in range(first + 1):
                overlap = -_dot(along[first], along[second]) / norm
                for row in range(channels):
                    overlap += _dot(field[first, row], field[second, row])
                joint[first, second] += turning * overlap
                joint[first, second] += swelling * along[first].real * along[second].real
        own[index, NOISE] = by_noise * norm
        joint[NOISE, size] += (n * snr - x2 / (n - 0.5 + root)) * model.noise_width
        joint[NOISE, NOISE] += n / (1 + 2 * snr) * model.noise_width**2
    return total


@compiled
def _absorb_wander(
    model: Model, wander: Real, own: Real, joint: Real, chain: Real
) -> tuple[float, float, float]:
    """Integrate the wander out of `joint`, by eliminating down its tridiagonal system.

    Returns its log prior, the gain from a Newton step in it alone, and its log Occam factor.
    Leaves in `own` and `chain` what substitution back up the system needs.
    """
    size = len(joint)
    diagonal, beside = model.wander[0], model.wander[1]
    prior = gain = occam = 0.0
    pivot = prior_pivot = 1.0
    for index in range(len(wander)):
        force = diagonal[index] * wander[index] + beside[index] * wander[index - 1]
        if index + 1 < len(wander):
            force += beside[index + 1] * wander[index + 1]
        prior -= force * wander[index] / 2
        carry = beside[index] / pivot
        pivot = model.trust * own[index, LEVEL] + diagonal[index] - carry * beside[index]
        prior_pivot = diagonal[index] - beside[index] ** 2 / prior_pivot
        for column in range(size + 1):
            own[index, column] = model.trust * own[index, column] - carry * own[index - 1, column]
        own[index, size] -= force
        for row in range(size):
            joint[row, size] -= own[index, row] * own[index, size] / pivot
            for column in range(row + 1):
                joint[row, column] -= own[index, row] * own[index, column] / pivot
        gain += own[index, size] ** 2 / pivot / 2
        occam -= math.log(pivot / prior_pivot) / 2
        chain[index] = pivot
    return prior, gain, occam


@compiled
def _newton_step(joint: Real, step: Real) -> tuple[float, float, float]:
    """Solve by Cholesky. Returns the gain, the log Occam factor, and the depth's variance."""
    size = len(step)
    unit = np.zeros(size)
    gain = occam = variance = 0.0
    for row in range(size):
        for column in range(row + 1):
            rest = joint[row, column]
            for inner in range(column):
                rest -= joint[row, inner] * joint[column, inner]
            joint[row, column] = rest / joint[column, column] if column < row else math.sqrt(rest)
        step[row], unit[row] = joint[row, size], row == DEPTH
        for inner in range(row):
            step[row] -= joint[row, inner] * step[inner]
            unit[row] -= joint[row, inner] * unit[inner]
        step[row], unit[row] = step[row] / joint[row, row], unit[row] / joint[row, row]
        gain, variance = gain + step[row] ** 2 / 2, variance + unit[row] ** 2
        occam -= math.log(joint[row, row])
    for row in range(size - 1, -1, -1):
        for inner in range(row + 1, size):
            step[row] -= joint[inner, row] * step[inner]
        step[row] /= joint[row, row]
    return gain, occam, variance


@compiled
def climb(
    model: Model, bins: Bins, level: float, point: Real, hopeless: float
) -> tuple[float, float]:
    """Move `point` to the nearest maximum of the posterior within one cell of depth.

    `point` holds the parameters, then each bin's wander; `level` is the centre of the prior on
    log amplitude. Returns the log evidence by Laplace's method, and the depth's standard
    deviation. Gives up early if the evidence will stay below `hopeless`.
    """
    count = len(bins.snapshots)
    size = len(point) - count
    heard = np.zeros((count, size, model.responses.shape[1]), np.complex128)
    own, joint = np.zeros((count, size + 1)), np.zeros((size, size + 1))
    trial, step, gains, chain = point.copy(), np.zeros(len(point)), np.zeros(count), np.ones(count)
    best, evidence, variance, stride = -math.inf, -math.inf, 1.0, 1.0
    for _ in range(_MAX_STEPS):
        predict(model, bins, trial[:size], heard)
        for index in range(count):
            gains[index] = level + trial[LEVEL] + trial[size + index]
        log_noise = model.noise_width * trial[NOISE]
        height = model.trust * _score(model, bins, heard, gains, log_noise, own, joint)
        for row in range(size):
            for column in range(size + 1):
                joint[row, column] *= model.trust
            joint[row, row] += 1
            joint[row, size] -= trial[row]
            height -= trial[row] ** 2 / 2
        prior = wander_gain = wander_occam = 0.0
        if model.wander.size:
            prior, wander_gain, wander_occam = _absorb_wander(
                model, trial[size:], own, joint, chain
            )
        height += prior

        if height > best:
            gain, occam, variance = _newton_step(joint, step[:size])
            gain += wander_gain
            settled, best = height - best < 0.05 or gain < 0.1, height
            evidence = height + min(gain, 0.1) + occam + wander_occam
            for index in range(len(point)):
                point[index] = trial[index]
            if settled or not evidence + 3 * gain > hopeless:
                break
            below = 0.0
            for index in range(count - 1 if model.wander.size else -1, -1, -1):
                rest = own[index, size] - below
                for column in range(size):
                    rest -= own[index, column] * step[column]
                step[size + index] = rest / chain[index]
                below = model.wander[1, index] * step[size + index]
            stride = min(2 * stride, 1.0)
        else:
            stride /= 3
            if stride < 0.01:
                break
        for index in range(len(point)):
            trial[index] = point[index] + stride * step[index]
    return evidence, model.depth_width_m * math.sqrt(variance)
