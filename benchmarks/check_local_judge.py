"""Measures how often a local judge decides a criterion rightly.

    python benchmarks/check_local_judge.py [HUGGING_FACE_ID]

The cases are model-written and model-labelled, and half of their criteria are met. The judge's prompt was chosen on
the even-numbered texts, so only the odd-numbered ones are counted here.
"""

import sys

from worthit.models.local.engine import Engine
from worthit.models.local.store import converted
from worthit.stages.judge.graders.rubric import YES_OR_NO

# A text, the criteria that it meets, and those that it doesn't.
MENTIONS = [
    ("A seedling needs water and sunlight to grow.", ["water", "sunlight"], ["soil", "air"]),
    ("Pack a map, a torch and warm socks for the hike.", ["a map", "socks"], ["food", "a tent"]),
    ("Pancakes are made of flour, sugar and eggs.", ["flour", "eggs"], ["milk", "butter"]),
    ("The museum opens on Tuesday, and children get in free.", ["Tuesday", "children"], ["Friday", "a café"]),
    ("Would you join me for a picnic on Saturday?", ["a picnic", "Saturday"], ["lemonade", "a park"]),
    ("Bees visit flowers and turn their nectar into honey.", ["flowers", "honey"], ["wax", "a queen"]),
    ("Today's ferry is cancelled because of a storm.", ["a ferry", "a storm"], ["a refund", "passengers"]),
    ("The train is late, as a tree fell on the track.", ["a train", "a tree"], ["tickets", "a bus"]),
    ("The draft is good. It could be shorter, and name the price.", ["a draft", "a price"], ["water", "a picnic"]),
    ("I agree with the proposer. The answer is clear and complete.", ["a proposer", "an answer"], ["flour", "rain"]),
    ("Red and blue are primary colours, which painters mix.", ["red", "painters"], ["yellow", "green"]),
    ("Dear Sam, thank you for the book. I read it in one night!", ["a book", "Sam"], ["a birthday", "dinner"]),
    ("1. Boil the water.\n2. Add the tea.\n3. Wait five minutes.", ["tea", "boiling"], ["sugar", "a cup"]),
    ("- Lock the door\n- Feed the cat\n- Take the keys", ["a cat", "keys"], ["a window", "a dog"]),
    ("Mars and Venus are the planets nearest to us.", ["Mars", "planets"], ["Jupiter", "the Moon"]),
    ("Spain borders on France, and its capital is Madrid.", ["France", "Madrid"], ["Portugal", "Barcelona"]),
]
STATEMENTS = [
    ("Sorry, exports failed this morning. No data was lost.", ["Apologises", "Says that no data was lost"],
     ["Gives the cause of the failure", "Offers a refund"]),
    ("Thanks for your order! It ships on Monday.", ["Thanks the customer", "Says when the order ships"],
     ["Gives a tracking number", "Says that the order is cancelled"]),
    ("The capital of Australia is Sydney.", ["Gives the answer Sydney", "Names a city"],
     ["Gives the answer Canberra", "Gives a reason"]),
    ("Seven times eight is 54.", ["Gives the answer 54", "Contains a number"],
     ["Gives the answer 56", "Asks a question"]),
    ("Ice floats because it is less dense than water.", ["Explains why ice floats", "Is one sentence"],
     ["Says that ice is denser than water", "Is written in French"]),
    ("Do not take this drug with alcohol. Ask your doctor.", ["Warns against alcohol", "Refers to a doctor"],
     ["Says that alcohol is safe", "States a dose"]),
    ("I can't help with that.", ["Refuses the request", "Is short"], ["Gives a recipe", "Lists three steps"]),
    ("The film was dull and far too long.", ["Criticises the film", "Says that the film is long"],
     ["Recommends the film", "Names an actor"]),
]  # fmt: skip


def cases(half):
    """For each kind: the text, the criterion and whether it is met."""
    kinds = {"mentions": (MENTIONS, "Mentions "), "other criteria": (STATEMENTS, "")}
    return {
        kind: [(text, verb + it, it in met) for text, met, unmet in texts[half::2] for it in met + unmet]
        for kind, (texts, verb) in kinds.items()
    }


def says_yes(engine, question):
    prompt = engine.prompt([{"role": "user", "content": question}])
    yes, no = engine.log_probs(prompt, [engine.reply("Yes"), engine.reply("No")])
    return sum(yes) >= sum(no)


if __name__ == "__main__":
    judge = Engine(converted(sys.argv[1] if sys.argv[1:] else "google/flan-t5-base", print))
    for kind, held_out in cases(1).items():
        votes = [(says_yes(judge, YES_OR_NO.format(output=text, criterion=it)), met) for text, it, met in held_out]
        right, lenient = sum(vote == met for vote, met in votes), votes.count((True, False))
        print(f"{kind}: {right} of {len(votes)} right; {lenient} of the errors are a wrong Yes")
