"""The peer for `modes.py`, which starts it. It runs in an environment of its own: pykrak is GPL.

Each line of input is a waveguide, and each line of output the time and the wavenumbers.
"""

import json
import sys
import time

import numpy as np
from pykrak.pykrak_env import FluidEnv

for line in sys.stdin:
    case = json.loads(line)
    layers, floor = case["layers"], case["half_space"]
    depths, speeds, losses = (
        [np.array(layer[key], float) for layer in layers]
        for key in ("depth_m", "speed_m_s", "attenuation")
    )
    densities = [np.full(len(layer["depth_m"]), layer["density_g_cm3"]) for layer in layers]
    vacuum, seabed = (
        (0.0, 0.0, 0.0),
        (floor["speed_m_s"], floor["density_g_cm3"], floor["attenuation"]),
    )
    env = FluidEnv(depths, speeds, densities, losses, *vacuum, *seabed, "dbplam")
    start = time.perf_counter()
    for _ in range(case["repeats"]):
        # Its own choice of mesh, refined until the phase is good to a radian at 10 km.
        k, *_ = env.get_modes(case["frequency_hz"], [], 10_000.0, 1400.0, floor["speed_m_s"])
    seconds = (time.perf_counter() - start) / case["repeats"]
    print(json.dumps({"seconds": seconds, "k_real": k.real.tolist()}), flush=True)
