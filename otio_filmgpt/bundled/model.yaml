format: 1
profile:
  name: compact
  picture: {tokenizer: compact, rate_hz: 4, weights: null}
  sound: {encoder: compact, rate_hz: 4, width: 4, window: 16, weights: null}
  layout:
    features:
      size: [extreme close-up, close-up, shoulder close-up, medium close-up, medium,
        medium long, long, extreme long, no size]
      content: [person, group, object, place, graphics]
      camera: [static, pan, tilt, push in, pull out, loose]
      motion: [still, slight, moderate, strong]
      light: [interior, daylight, night]
    repeats: 1
    relations: true
    opening: [size, content, camera, motion, light]
    step:
    - [size, motion]
    echo_shots: 2
    mark_cuts: true
  network: {width: 64, layers: 3, heads: 4, window: 320, sound_every: 3, dropout: 0.1}
  training: {context: 448, batch: 10, cut_weight: 8, learning_rate: 0.006, weight_decay: 0.2,
    sound_dropout: 0.4, recompute: false}
  decoding: {score: terms, beam: 12, choice: sample, anchor_steps: 1}
pace_s: 3.2
training: {steps: 560}
