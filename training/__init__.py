"""Teach SmolLM2 to use tools. site/builtin-model.md describes the adapter that this makes.

The choices, and their reasons:

- LoRA of rank 16 on every linear layer in the top 16 of 24 blocks. It fits in 25 MB, and the lower
  blocks need no backward pass.
- The frozen weights are rounded to 4 bits first. That is how they are served, so the adapter learns
  to make up for it.
- The loss counts only the assistant's tokens: it should learn to answer, not to write questions.
- Several dialogues share one list of tools in a row, and cannot see each other. So the list is read
  once, and each dialogue still starts afresh.
- Calls are `<call>name {json}</call>`, and results lose their quotes, to save tokens.
- One pass with AdamW. There is time for little more: 2 cores train 25 to 70 tokens a second.
- General questions, with the untuned model's answers, keep what it knew. To have them answered
  again, run `python -m training.general`.

The shipped adapter has learnt from all 332 rows, with --int8, and its file lists them. What it
learns last counts for most: five last rows of chains made it add needless calls, so its weights are
the mean of those before and after them.

To improve it, add dialogues and run `python -m training --onto agentlab/servers/builtin/tuned.gguf`
with a new --out. That takes 16 GB of memory, and --int8 a C++ compiler. Copy the result over that
file, and try it with `python benchmarks/builtin_model.py dev` and `make test-live`. A new score
needs a newly written test set. Each commit of the adapter adds 24 MB to every clone.
"""
