# The paper's model. It has no public weights: `filmgpt train --profile paper` makes them.
# The paper fixes the tokens, the sound, the window, the context, the cut weight and the decoding.
# The network's shape, the optimiser's settings and the beam are ours.
name: paper
picture:
  tokenizer: titok
  rate_hz: 24
  weights: yucornetto/tokenizer_titok_l32_imagenet  # its authors allow research use only
sound:
  # Non-commercial. For a free one: {encoder: whisper, weights: openai/whisper-large-v3}, which is as wide.
  encoder: audio-flamingo-3
  weights: nvidia/audio-flamingo-3-hf
  rate_hz: 1
  width: 1280
  window: 172  # all the seconds of one context
layout:
  features: {latent: 4096}
  repeats: 32
  step: [[latent]]
network: {width: 512, layers: 16, heads: 8, window: 16384, sound_every: 2}
training: {context: 131072, batch: 1, cut_weight: 32, learning_rate: 0.0003, sound_dropout: 0.4, recompute: true}
decoding: {score: likelihood, beam: 8, choice: greedy}
