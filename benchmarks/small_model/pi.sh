#!/bin/sh
# pi, for `run.py eval -- pi.sh PEERS`. benchmarks/peers.py says what the folder PEERS holds.
mkdir -p ~/.pi/agent
cat > ~/.pi/agent/models.json <<END
{"providers": {"local": {
  "baseUrl": "$OPENAI_BASE_URL",
  "api": "openai-completions",
  "apiKey": "OPENAI_API_KEY",
  "models": [{"id": "$MINICODER_MODEL"}]
}}}
END
PI_OFFLINE=1 exec "$1/node/node_modules/.bin/pi" --provider local --model "$MINICODER_MODEL" -p "$2"
