"""Languages, words and names, with real spaCy models."""

import polars as pl
import pytest

from factiongraph.ingest import language, names, sampling, tagger, words
from factiongraph.ingest.matcher import EntityMatcher
from factiongraph.progress import Progress

SENTENCES = {
    "en": "Yesterday Angela Merkel told the United Nations that the governments would be voting on the harbours.",
    "fr": "Hier soir Angela Merkel a expliqué aux journalistes que les gouvernements voteraient pour les ports.",
    "de": "Gestern erklärte Angela Merkel den Journalisten, dass die Regierungen über die Häfen abstimmen würden.",
    "es": "Ayer por la noche Angela Merkel explicó a los periodistas que los gobiernos votarían por los puertos.",
    "it": "Ieri sera Angela Merkel ha spiegato ai giornalisti che i governi avrebbero votato per i nuovi porti.",
}


def entities(tags, sentences):
    learnt = names.learn(tags, pl.Series(sentences), language.stop_words("en"))
    return {entity.name: {names.fold(alias) for alias in entity.aliases} for entity in learnt}


@pytest.mark.parametrize("code", SENTENCES)
def test_each_language_gets_its_model(code):
    texts = pl.Series([SENTENCES[code]] * 3)
    languages = language.identify(texts)
    assert languages.to_list() == [code] * 3
    assert tagger.MODELS.get(code, "xx_ent_wiki") in tagger.find_model(code, Progress())
    assert "person:Angela Merkel" in tagger.tag(texts, languages, Progress())[0]


def test_a_mixed_corpus_is_read_in_each_language():
    texts = pl.Series([SENTENCES["en"], SENTENCES["fr"]] * 5)
    counted = words.count_words(texts, language.identify(texts))
    assert sorted(counted.languages) == ["en", "fr"]
    assert {"govern", "gouvern"} <= set(counted.stems)
    assert not {"the", "les", "that", "que"} & set(counted.spellings)


def test_stems_show_as_their_commonest_spelling():
    texts = pl.Series(["Voting, voting! https://a.org/harbour 42 @harbour", "the votes, harbour", None, "unique"])
    counted = words.count_words(texts, pl.Series(["en"] * 4))
    assert (counted.stems, counted.spellings) == (["vote"], ["voting"])
    assert counted.counts.toarray().ravel().tolist() == [2, 1, 0, 0]


def test_text_without_spaces_still_has_words():
    texts = pl.Series(["我们反对这个港口计划", "他们支持港口建设"])
    assert words.count_words(texts, language.identify(texts)).stems == ["港口"]


def test_a_surname_joins_its_one_full_name_but_a_first_name_does_not():
    spans = ["Angela Merkel", "Merkel's", "MERKEL", "Mrs Merkel", "A. Merkel", "Angela"]
    found = entities([f"person:{span}" for span in spans], [f"we saw {span} there" for span in spans])
    assert found == {"Angela Merkel": {"angela merkel", "merkel", "a merkel"}, "Angela": {"angela"}}


def test_a_shared_surname_joins_nobody():
    spans = ["Bill Clinton", "Hillary Clinton", "Hillary Clinton", "Clinton"]
    found = entities([f"person:{span}" for span in spans], [f"{span} read the bill, the whole bill" for span in spans])
    assert set(found) == {"Bill Clinton", "Hillary Clinton", "Clinton"}


def test_places_and_ordinary_words_are_no_entities():
    sentences = ["Hope is all", "we hope so", "they hope not", "I hope", "in France", "at the United Nations"]
    assert set(entities(["person:Hope", "place:France", "organisation:the United Nations"], sentences)) == {
        "United Nations"
    }


def test_names_match_as_whole_words_side_by_side():
    learnt = names.learn(["person:Obama", "organisation:NATO"], pl.Series(["so Obama and NATO"]), frozenset())
    texts = pl.Series(["Obamacare, senators", "Obama NATO", "(Obama's) https://x.org/NATO", None])
    assert EntityMatcher(learnt).mentions(texts) == [(1, "obama"), (1, "nato"), (2, "obama")]


def test_one_monstrous_message_is_read_like_any_other():
    texts = pl.Series(["Angela Merkel spoke https://a.org/" + "😀" * 50_000 + " " + "!" * 50_000 + " word" * 400_000])
    assert "person:Angela Merkel" in tagger.tag(texts, pl.Series(["en"]), Progress())[0]


def test_the_sample_keeps_to_its_budget_whatever_the_order():
    ids, texts = pl.Series([f"m{i}" for i in range(5000)]), pl.Series(["x" * 1000] * 5000)
    chosen = ids[sampling.sample(ids, texts)]
    assert len(chosen) == sampling.RANDOM // 1000
    assert set(chosen) == set(ids.reverse()[sampling.sample(ids.reverse(), texts)])
