# docker compose -f compose.yaml -f compose.gpu.yaml up --build
#
# Needs an NVIDIA GPU and the NVIDIA Container Toolkit. Without them the inverter does not start,
# and Docker says that it could not select the device driver "nvidia".

services:
  hub:
    build:
      args:
        TORCH_INDEX: ${TORCH_INDEX:-} # PyPI, whose build for Linux has CUDA

  inverter:
    command: serve inverter --device cuda
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu]
