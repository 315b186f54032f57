"""The little that the practice model knows of English."""

import re

# Words that a question may have whatever it is about.
FILLER = """
a about aimed all also am an and any anybody anyone anything anywhere are as at attend available be
being belong bring by called can closest collect come could cover covering d detail did discuss do
does doing during each every find for friendly from get give given giving go going got happen
happening has have having he hear held her here hi him his host hosting how i if in info
information into is it its just kind know later lead leading learn leave like liked list ll look
looking m me meant mention more my name near nearby nearest need of offer offered on option or our
out over people person pick place please provide provided put re reach run running s scheduled see
served she should show site some someone something somewhere sort store suit suitable take taking
tell that the their them there these they this title to total u up use ve want was we were what
which will with would you your
"""


def stems(text: str) -> set[str]:
    """Cut each word short, so that "test", "tests" and "testing" are one."""
    words = re.findall(r"[^\W_]+", text.casefold())
    return {re.sub(r"(?<=...)(ing|ed|es|s|e)$", "", word)[:5] for word in words}
