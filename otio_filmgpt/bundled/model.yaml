format: 2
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
weights:
  follow_place: 0.85
  follow_setup: 0.23
  follow_codes: 0.26
  scene: 0.29
  setup_repeat: 0.0
  take_repeat: 1.5
  shown_scene: 0.6
  usable: 8.0
  action: 4.0
  length: 4.0
  pause: 2.0
  peak: 2.0
  jump_ahead: 8.0
  due: 2.5
  fault: 8.0
  shortfall: 3.0
  people: 2.0
  orientation: 5.0
  whole_action: 4.5
  worst_moment: 2.0
  wide: 3.0
  another: 3.5
  taste: 1.5
  energy: 3.0
  off_beat: 8.0
  mid_bar: 3.0
  odd_beat: 0.5
  entry: 1.5
  match: 0.5
  over_word: 0.7
  silence: 12.0
  difference: 2.0
  novelty: 3.0
  lone_angle: 6.0
  reopening: 2.0
  conversation: {cut_price: 0.33, role: 0.79, group_natural: 0.0, listener_natural: 0.02,
    listener_low: 4.0, listener_off: 40.0, timing: 8.0, cut_price_low: 0.55, group: 1.2}
  switching: {unknown_view: 4.0, wants_wide: 8.0, wants_screen: 8.0, old_screen: 2.0, not_playing: 3.0,
    not_moving: 1.2, cut_in_music: 0.8, cut_off_beat: 12.0, cut_between_pictures: 6.0}
training: {steps: 560}
