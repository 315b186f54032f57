"""Have the untuned model answer the questions in data/general.txt afresh.

Training on its own answers keeps what it knew: the small model forgets what it is never shown.
"""

import re

import torch
import transformers

from training.dialogues import DATA

BASE = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
LONGEST = 56  # tokens. A longer answer is cut after its last whole sentence.
_EXCHANGE = re.compile(r"^user: (.*)\n(?:model: .*\n(?:(?!user:|===).+\n)*)?", re.MULTILINE)


def main() -> None:
    path = DATA / "general.txt"
    text = path.read_text("utf-8")
    answers = iter(_answers(_EXCHANGE.findall(text)))
    text = _EXCHANGE.sub(lambda found: f"user: {found[1]}\nmodel: {next(answers)}\n", text)
    path.write_text(text, "utf-8")


def _answers(questions: list[str]) -> list[str]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(BASE, padding_side="left")
    model = transformers.AutoModelForCausalLM.from_pretrained(BASE, dtype=torch.bfloat16)
    system = {"role": "system", "content": "Be brief."}
    chats = [[system, {"role": "user", "content": each}] for each in questions]
    batch = tokenizer.apply_chat_template(
        chats, add_generation_prompt=True, padding=True, return_tensors="pt", return_dict=True
    )
    written = model.generate(**batch, max_new_tokens=LONGEST, do_sample=False)
    answers = []
    for tokens in written[:, batch["input_ids"].shape[1] :]:
        text = re.sub(r"\n\s*\n", "\n", tokenizer.decode(tokens, skip_special_tokens=True))
        if tokenizer.eos_token_id not in tokens and (whole := re.match(r"(?s).*[a-z][.!?]", text)):
            text = whole[0]
        answers.append(text.strip())
    return answers


if __name__ == "__main__":
    main()
