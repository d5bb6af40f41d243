format: 2
profile:
  name: conversation
  picture: {tokenizer: roles, rate_hz: 4, weights: null}
  sound: {encoder: talk, rate_hz: 4, width: 123, window: 1, weights: null}
  layout:
    features:
      shows: [speaker, listener, nobody]
      people: [one, several]
      voice: [speaks, silent]
    repeats: 1
    relations: false
    opening: [shows, people]
    step:
    - [voice]
    echo_shots: 2
    mark_cuts: true
  network: {width: 64, layers: 2, heads: 2, window: 96, sound_every: 2, dropout: 0.0}
  training: {context: 160, batch: 24, cut_weight: 1, learning_rate: 0.004, weight_decay: 0.3,
    sound_dropout: 0.0, pace_dropout: 1.0, recompute: false}
  decoding: {score: terms, beam: 12, choice: greedy, anchor_steps: 1}
pace_s: 3.2
style: {wide_share: 0.311, listener_share: 0.206, pace_s: null}
training: {steps: 1500}
