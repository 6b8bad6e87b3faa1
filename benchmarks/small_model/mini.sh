#!/bin/sh
# mini-swe-agent, for `run.py eval -- mini.sh PEERS`. benchmarks/peers.py says what the folder PEERS holds.
# The timeout is raised because a reply can take many minutes on a slow machine.
export LITELLM_LOCAL_MODEL_COST_MAP=True MSWEA_CONFIGURED=1 MSWEA_COST_TRACKING=ignore_errors
exec "$1/v_mswe/bin/mini" --yolo --exit-immediately --cost-limit 0 --model "openai/$MINICODER_MODEL" \
  --config mini.yaml --config model.model_kwargs.timeout=3600 --task "$2"
