#!/bin/sh
# mini-swe-agent, for `run.py eval -- mini.sh PEERS`. benchmarks/peers.py says what the folder PEERS holds.
export LITELLM_LOCAL_MODEL_COST_MAP=True MSWEA_CONFIGURED=1 MSWEA_COST_TRACKING=ignore_errors
exec "$1/v_mswe/bin/mini" --yolo --exit-immediately --cost-limit 0 --model "openai/$MINICODER_MODEL" --task "$2"
