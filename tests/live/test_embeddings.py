"""The real embedding model, which this downloads."""

import pytest

from agentlab import pyfile
from agentlab.course import modules

pytestmark = pytest.mark.live


def test_embeddings_find_a_passage_that_shares_no_word_with_the_query():
    agent = pyfile.load(modules.find("16").solution)
    passages = {"H1": "Lunch is at noon.", "H2": "Pets are not admitted.", "H3": "Parking is free."}
    for query, id in {"my cat": "H2", "hungry": "H1", "leave the car": "H3"}.items():
        assert agent.keyword_search(query, passages, 1) == []
        assert agent.embedding_search(query, passages, 1) == [id]
