# List prices in US dollars for a million tokens. Update Date in catalog.go with them.
# Sources: the model catalog in github.com/anthropics/skills (skills/claude-api/shared/models.md), and
# github.com/pydantic/genai-prices, which records the providers' pricing pages.
# context_window is the input limit where that is lower than the window.

anthropic/claude-fable-5-2: {context_window: 1000000, max_output: 128000, thinking: adaptive, price: {input: 8, output: 40, cache_read: 0.2, cache_write: 10}}
anthropic/claude-mythos-5-2: {context_window: 1000000, max_output: 128000, thinking: adaptive, price: {input: 8, output: 40, cache_read: 0.2, cache_write: 10}}
anthropic/claude-fable-5-1: {context_window: 1000000, max_output: 128000, thinking: adaptive, price: {input: 10, output: 50, cache_read: 0.25, cache_write: 12.5}}
anthropic/claude-mythos-5-1: {context_window: 1000000, max_output: 128000, thinking: adaptive, price: {input: 10, output: 50, cache_read: 0.25, cache_write: 12.5}}
anthropic/claude-fable-5: {context_window: 1000000, max_output: 128000, thinking: adaptive, price: {input: 10, output: 50, cache_read: 1, cache_write: 12.5}}
anthropic/claude-mythos-5: {context_window: 1000000, max_output: 128000, thinking: adaptive, price: {input: 10, output: 50, cache_read: 1, cache_write: 12.5}}
anthropic/claude-opus-5-6: {context_window: 1000000, max_output: 128000, thinking: adaptive, price: {input: 4, output: 20, cache_read: 0.2, cache_write: 5}}
anthropic/claude-opus-5-5: {context_window: 1000000, max_output: 128000, thinking: adaptive, price: {input: 4, output: 20, cache_read: 0.2, cache_write: 5}}
anthropic/claude-opus-5: {context_window: 1000000, max_output: 128000, thinking: adaptive, price: {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25}}
anthropic/claude-opus-4-8: {context_window: 1000000, max_output: 128000, thinking: adaptive, price: {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25}}
anthropic/claude-opus-4-7: {context_window: 1000000, max_output: 128000, thinking: adaptive, price: {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25}}
anthropic/claude-opus-4-6: {context_window: 1000000, max_output: 128000, thinking: adaptive, price: {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25}}
anthropic/claude-sonnet-5-6: {context_window: 1000000, max_output: 128000, thinking: adaptive, price: {input: 2, output: 10, cache_read: 0.1, cache_write: 2.5}}
anthropic/claude-sonnet-5-5: {context_window: 1000000, max_output: 128000, thinking: adaptive, price: {input: 2, output: 10, cache_read: 0.1, cache_write: 2.5}}
anthropic/claude-sonnet-5: {context_window: 1000000, max_output: 128000, thinking: adaptive, price: {input: 2, output: 10, cache_read: 0.2, cache_write: 2.5}}
anthropic/claude-sonnet-4-6: {context_window: 1000000, max_output: 128000, thinking: adaptive, price: {input: 3, output: 15, cache_read: 0.3, cache_write: 3.75}}
anthropic/claude-haiku-5-5: {context_window: 1000000, max_output: 128000, thinking: adaptive, price: {input: 0.1, output: 0.5, cache_read: 0.01, cache_write: 0.125},
  long_context: {above: 100000, price: {input: 0.5, output: 2.5, cache_read: 0.05, cache_write: 0.625}}}
anthropic/claude-haiku-4-5: {context_window: 200000, max_output: 64000, thinking: budget, price: {input: 1, output: 5, cache_read: 0.1, cache_write: 1.25}}
anthropic/claude-opus-4-5: {context_window: 200000, max_output: 64000, thinking: budget, price: {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25}, legacy: true}
anthropic/claude-sonnet-4-5: {context_window: 200000, max_output: 64000, thinking: budget, price: {input: 3, output: 15, cache_read: 0.3, cache_write: 3.75}, legacy: true,
  long_context: {above: 200000, price: {input: 6, output: 22.5, cache_read: 0.6, cache_write: 7.5}}}
anthropic/claude-opus-4-1: {context_window: 200000, max_output: 32000, thinking: budget, price: {input: 15, output: 75, cache_read: 1.5, cache_write: 18.75}, legacy: true}

openai/gpt-6.3-astra: {context_window: 922000, max_output: 128000, thinking: effort, price: {input: 8, output: 40, cache_read: 0.4, cache_write: 10},
  long_context: {above: 272000, price: {input: 16, output: 60, cache_read: 0.8, cache_write: 20}}}
openai/gpt-6.2-astra: {context_window: 922000, max_output: 128000, thinking: effort, price: {input: 8, output: 40, cache_read: 0.4, cache_write: 10},
  long_context: {above: 272000, price: {input: 16, output: 60, cache_read: 0.8, cache_write: 20}}}
openai/gpt-6-astra: {context_window: 922000, max_output: 128000, thinking: effort, price: {input: 10, output: 50, cache_read: 1, cache_write: 12.5},
  long_context: {above: 272000, price: {input: 20, output: 75, cache_read: 2, cache_write: 25}}}
openai/gpt-6.2-sol: {context_window: 922000, max_output: 128000, thinking: effort, price: {input: 2, output: 10, cache_read: 0.1, cache_write: 2.5},
  long_context: {above: 272000, price: {input: 4, output: 15, cache_read: 0.2, cache_write: 5}}}
openai/gpt-6.1-sol: {context_window: 922000, max_output: 128000, thinking: effort, price: {input: 2, output: 10, cache_read: 0.1, cache_write: 2.5},
  long_context: {above: 272000, price: {input: 4, output: 15, cache_read: 0.2, cache_write: 5}}}
openai/gpt-6-sol: {context_window: 922000, max_output: 128000, thinking: effort, price: {input: 2, output: 10, cache_read: 0.2, cache_write: 2.5},
  long_context: {above: 272000, price: {input: 4, output: 15, cache_read: 0.4, cache_write: 5}}}
openai/gpt-6.1-terra: {context_window: 922000, max_output: 128000, thinking: effort, price: {input: 1, output: 5, cache_read: 0.05, cache_write: 1.25},
  long_context: {above: 272000, price: {input: 2, output: 7.5, cache_read: 0.1, cache_write: 2.5}}}
openai/gpt-6-luna: {context_window: 922000, max_output: 128000, thinking: effort, price: {input: 0.1, output: 0.5, cache_read: 0.01, cache_write: 0.125},
  long_context: {above: 272000, price: {input: 0.2, output: 0.75, cache_read: 0.02, cache_write: 0.25}}}
openai/gpt-5.6-sol: {context_window: 922000, max_output: 128000, thinking: effort, price: {input: 5, output: 30, cache_read: 0.5, cache_write: 6.25},
  long_context: {above: 272000, price: {input: 10, output: 45, cache_read: 1, cache_write: 12.5}}}
openai/gpt-5.6-terra: {context_window: 922000, max_output: 128000, thinking: effort, price: {input: 2, output: 12, cache_read: 0.2, cache_write: 2.5},
  long_context: {above: 272000, price: {input: 4, output: 18, cache_read: 0.4, cache_write: 5}}}
openai/gpt-5.6-luna: {context_window: 922000, max_output: 128000, thinking: effort, price: {input: 0.2, output: 1.2, cache_read: 0.02, cache_write: 0.25},
  long_context: {above: 272000, price: {input: 0.4, output: 1.8, cache_read: 0.04, cache_write: 0.5}}}
openai/gpt-5.5: {context_window: 922000, max_output: 128000, thinking: effort, price: {input: 5, output: 30, cache_read: 0.5, cache_write: 5},
  long_context: {above: 272000, price: {input: 10, output: 45, cache_read: 1, cache_write: 10}}}
openai/gpt-5.4: {context_window: 922000, max_output: 128000, thinking: effort, price: {input: 2.5, output: 15, cache_read: 0.25, cache_write: 2.5},
  long_context: {above: 272000, price: {input: 5, output: 22.5, cache_read: 0.5, cache_write: 5}}}
openai/gpt-5.6: {context_window: 922000, max_output: 128000, thinking: effort, price: {input: 5, output: 30, cache_read: 0.5, cache_write: 6.25},
  long_context: {above: 272000, price: {input: 10, output: 45, cache_read: 1, cache_write: 12.5}}}
openai/gpt-6.2-cyber: {context_window: 272000, max_output: 128000, thinking: effort, price: {input: 40, output: 200, cache_read: 2, cache_write: 50},
  long_context: {above: 272000, price: {input: 80, output: 300, cache_read: 4, cache_write: 100}}}
openai/gpt-6-cyber: {context_window: 272000, max_output: 128000, thinking: effort, price: {input: 20, output: 100, cache_read: 2, cache_write: 25},
  long_context: {above: 272000, price: {input: 40, output: 150, cache_read: 4, cache_write: 50}}}
openai/gpt-6-rosalind: {context_window: 272000, max_output: 128000, thinking: effort, price: {input: 10, output: 50, cache_read: 1, cache_write: 12.5},
  long_context: {above: 272000, price: {input: 20, output: 75, cache_read: 2, cache_write: 25}}}
openai/gpt-5.6-cyber: {context_window: 272000, max_output: 128000, thinking: effort, price: {input: 12.5, output: 75, cache_read: 1.25, cache_write: 15.625}}
openai/gpt-5.4-mini: {context_window: 272000, max_output: 128000, thinking: effort, price: {input: 0.75, output: 4.5, cache_read: 0.075, cache_write: 0.75}}
openai/gpt-5.4-nano: {context_window: 272000, max_output: 128000, thinking: effort, price: {input: 0.2, output: 1.25, cache_read: 0.02, cache_write: 0.2}}
openai/gpt-5.3-codex: {context_window: 272000, max_output: 128000, thinking: effort, price: {input: 1.75, output: 14, cache_read: 0.175, cache_write: 1.75}}
openai/gpt-5.2: {context_window: 272000, max_output: 128000, thinking: effort, price: {input: 1.75, output: 14, cache_read: 0.175, cache_write: 1.75}}
openai/gpt-5.1: {context_window: 272000, max_output: 128000, thinking: effort, price: {input: 1.25, output: 10, cache_read: 0.125, cache_write: 1.25}}
openai/gpt-5: {context_window: 272000, max_output: 128000, thinking: effort, price: {input: 1.25, output: 10, cache_read: 0.125, cache_write: 1.25}}
openai/gpt-5-mini: {context_window: 272000, max_output: 128000, thinking: effort, price: {input: 0.25, output: 2, cache_read: 0.025, cache_write: 0.25}}
openai/gpt-5-nano: {context_window: 272000, max_output: 128000, thinking: effort, price: {input: 0.05, output: 0.4, cache_read: 0.005, cache_write: 0.05}}
openai/gpt-5.5-pro: {context_window: 922000, max_output: 128000, thinking: fixed, price: {input: 30, output: 180, cache_read: 30, cache_write: 30},
  long_context: {above: 272000, price: {input: 60, output: 270, cache_read: 60, cache_write: 60}}}
openai/gpt-5.4-pro: {context_window: 922000, max_output: 128000, thinking: fixed, price: {input: 30, output: 180, cache_read: 30, cache_write: 30},
  long_context: {above: 272000, price: {input: 60, output: 270, cache_read: 60, cache_write: 60}}}
openai/gpt-5.2-pro: {context_window: 272000, max_output: 128000, thinking: fixed, price: {input: 21, output: 168, cache_read: 21, cache_write: 21}}
openai/gpt-5-pro: {context_window: 272000, max_output: 128000, thinking: fixed, price: {input: 15, output: 120, cache_read: 15, cache_write: 15}}
openai/gpt-4.1: {context_window: 1000000, max_output: 32768, thinking: none, price: {input: 2, output: 8, cache_read: 0.5, cache_write: 2}}
openai/gpt-4.1-mini: {context_window: 1000000, max_output: 32768, thinking: none, price: {input: 0.4, output: 1.6, cache_read: 0.1, cache_write: 0.4}}
openai/gpt-4.1-nano: {context_window: 1000000, max_output: 32768, thinking: none, price: {input: 0.1, output: 0.4, cache_read: 0.025, cache_write: 0.1}}
openai/gpt-4o: {context_window: 128000, max_output: 16384, thinking: none, price: {input: 2.5, output: 10, cache_read: 1.25, cache_write: 2.5}}
openai/gpt-4o-mini: {context_window: 128000, max_output: 16384, thinking: none, price: {input: 0.15, output: 0.6, cache_read: 0.075, cache_write: 0.15}}
openai/gpt-4o-2024-05-13: {context_window: 128000, max_output: 4096, thinking: none, price: {input: 5, output: 15, cache_read: 5, cache_write: 5}, legacy: true}
openai/o4-mini: {context_window: 200000, max_output: 100000, thinking: effort, price: {input: 1.1, output: 4.4, cache_read: 0.275, cache_write: 1.1}, legacy: true}
openai/o3: {context_window: 200000, max_output: 100000, thinking: effort, price: {input: 2, output: 8, cache_read: 0.5, cache_write: 2}, legacy: true}
openai/o3-mini: {context_window: 200000, max_output: 100000, thinking: effort, price: {input: 1.1, output: 4.4, cache_read: 0.55, cache_write: 1.1}, legacy: true}
openai/o3-pro: {context_window: 200000, max_output: 100000, thinking: effort, price: {input: 20, output: 80, cache_read: 20, cache_write: 20}, legacy: true}
openai/o1: {context_window: 200000, max_output: 100000, thinking: effort, price: {input: 15, output: 60, cache_read: 7.5, cache_write: 15}, legacy: true}
openai/o1-pro: {context_window: 200000, max_output: 100000, thinking: effort, price: {input: 150, output: 600, cache_read: 150, cache_write: 150}, legacy: true}

google/gemini-4-carbon: {context_window: 1000000, max_output: 65536, thinking: effort, price: {input: 4, output: 20, cache_read: 0.2, cache_write: 4}}
google/gemini-4-argon: {context_window: 1000000, max_output: 65536, thinking: effort, price: {input: 4, output: 20, cache_read: 0.2, cache_write: 4}}
google/gemini-4-neon: {context_window: 1000000, max_output: 65536, thinking: effort, price: {input: 3, output: 15, cache_read: 0.15, cache_write: 3}}
google/gemini-4-hydrogen: {context_window: 1000000, max_output: 65536, thinking: effort, price: {input: 1.5, output: 7.5, cache_read: 0.075, cache_write: 1.5}}
google/gemini-3.8-flash: {context_window: 1000000, max_output: 65536, thinking: effort, price: {input: 1.5, output: 7.5, cache_read: 0.15, cache_write: 1.5}}
google/gemini-3.7-flash: {context_window: 1000000, max_output: 65536, thinking: effort, price: {input: 1.5, output: 7.5, cache_read: 0.15, cache_write: 1.5}}
google/gemini-3.6-flash: {context_window: 1000000, max_output: 65536, thinking: effort, price: {input: 1.5, output: 7.5, cache_read: 0.15, cache_write: 1.5}}
google/gemini-3.5-flash: {context_window: 1000000, max_output: 65536, thinking: effort, price: {input: 1.5, output: 9, cache_read: 0.15, cache_write: 1.5}}
google/gemini-3.5-flash-lite: {context_window: 1000000, max_output: 65536, thinking: effort, price: {input: 0.3, output: 2.5, cache_read: 0.03, cache_write: 0.3}}
google/gemini-3.1-pro-preview: {context_window: 1000000, max_output: 65536, thinking: effort, price: {input: 2, output: 12, cache_read: 0.2, cache_write: 2},
  long_context: {above: 200000, price: {input: 4, output: 18, cache_read: 0.4, cache_write: 4}}}
google/gemini-3.1-flash-lite: {context_window: 1000000, max_output: 65536, thinking: effort, price: {input: 0.25, output: 1.5, cache_read: 0.025, cache_write: 0.25}}
google/gemini-3-flash-preview: {context_window: 1000000, max_output: 65536, thinking: effort, price: {input: 0.5, output: 3, cache_read: 0.05, cache_write: 0.5}}
