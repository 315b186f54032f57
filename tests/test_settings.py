import os

import pytest
from hypothesis import HealthCheck, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from agentlab import settings
from agentlab.errors import LLMError

CLEAN = "AGENTLAB_PROVIDER=lmstudio\nAGENTLAB_API_KEY=sk-secret\nAGENTLAB_TOP_P=0.5\n"


@pytest.fixture
def env_file(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / ".env").write_bytes(text.encode(encoding))

    return write


def test_with_nothing_set_the_built_in_model_answers():
    assert settings.load().provider == "builtin"


def test_a_base_url_alone_means_any_compatible_server(monkeypatch):
    monkeypatch.setenv("AGENTLAB_BASE_URL", "http://localhost:9/v1")
    assert settings.load().provider == "custom"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        CLEAN.replace("=", ' = "').replace("\n", '"  \n'),
        CLEAN.replace("=", "='").replace("\n", "' # why\n"),
        CLEAN.replace("=", "=\u201c").replace("\n", "\u201d\n"),
        CLEAN.replace("lmstudio", "LM Studio").replace("AGENTLAB_TOP_P", "agentlab_top_p"),
        CLEAN.replace("AGENTLAB", "  export AGENTLAB").rstrip(),
        CLEAN + "AGENTLAB_MODEL=\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(env_file, text):
    env_file(text)
    assert settings.load() == settings.Settings("lmstudio", api_key="sk-secret", top_p=0.5)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_a_utf16_file_is_named_with_the_fix(env_file, encoding):
    env_file(CLEAN, encoding)
    with pytest.raises(LLMError, match="UTF-8"):
        settings.load()


@pytest.mark.parametrize("line", ["sk-secret", 'AGENTLAB_API_KEY="sk-secret', "KEY: sk-secret"])
def test_a_broken_line_is_given_by_number_and_never_shown(env_file, line):
    env_file(f"# comment\n\n\n{line}\n")
    with pytest.raises(LLMError, match="Line 4 ") as caught:
        settings.load()
    assert "sk-secret" not in str(caught.value)


def test_an_edit_counts_on_the_next_call(env_file):
    for name in ("one", "two", "one"):
        env_file(f"AGENTLAB_MODEL={name}\nGITHUB_REPOSITORY={name}")
        assert (settings.load().model, settings.get("GITHUB_REPOSITORY")) == (name, name)


def test_a_file_that_cannot_be_read_is_not_taken_for_an_empty_one(tmp_path):
    (tmp_path / ".env").mkdir()
    with pytest.raises(LLMError, match="Cannot read"):
        settings.get("GITHUB_TOKEN")


def test_a_misspelt_setting_is_not_silently_ignored(env_file):
    env_file("AGENTLAB_PROVDER=practice\n")
    with pytest.raises(LLMError, match=r"AGENTLAB_PROVDER.*AGENTLAB_PROVIDER"):
        settings.load()


def test_a_windows_path_in_double_quotes_keeps_its_backslashes(env_file):
    env_file('AGENTLAB_MODEL="C:\\new\\tiny.gguf"\n')
    assert settings.load().model == "C:\\new\\tiny.gguf"


def test_a_call_wins_over_the_environment_which_wins_over_the_file(env_file, monkeypatch):
    env_file("AGENTLAB_TEMPERATURE=0.1\nAGENTLAB_TOP_P=0.1\nAGENTLAB_MAX_TOKENS=1\n")
    monkeypatch.setenv("AGENTLAB_TEMPERATURE", "0.2")
    monkeypatch.setenv("AGENTLAB_TOP_P", ' "0.2" ')
    config = settings.load(temperature=0)
    assert (config.temperature, config.top_p, config.max_tokens) == (0, 0.2, 1)


@pytest.mark.parametrize("other", [{"provider": "groq"}, {"base_url": "http://localhost:9"}])
def test_a_key_does_not_follow_a_call_to_another_server(env_file, other):
    env_file(CLEAN + "AGENTLAB_MODEL=small\n")
    config = settings.load(**other)
    assert (config.api_key, config.model, config.top_p) == (None, None, 0.5)
    assert settings.load(provider="LM Studio").api_key == "sk-secret"


def test_a_key_does_not_follow_the_environment_to_another_provider(env_file, monkeypatch):
    env_file(CLEAN)
    monkeypatch.setenv("AGENTLAB_PROVIDER", "groq")
    assert settings.load().api_key is None


def test_a_url_in_the_environment_wins_over_the_practice_model(env_file, monkeypatch):
    env_file("AGENTLAB_PROVIDER=practice\n")
    monkeypatch.setenv("AGENTLAB_BASE_URL", "http://localhost:9")
    assert settings.load().provider == "custom"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("TEMPERATURE", "0,7"),
        ("TEMPERATURE", "nan"),
        ("TOP_P", "2"),
        ("MAX_TOKENS", "0"),
        ("THINKING", "yes"),
    ],
)
def test_a_bad_value_names_its_variable(monkeypatch, name, value):
    monkeypatch.setenv(f"AGENTLAB_{name}", value)
    with pytest.raises(LLMError, match=f"AGENTLAB_{name}"):
        settings.load()


def test_the_key_stays_out_of_the_repr_and_the_environment(env_file):
    env_file(CLEAN)
    assert "sk-secret" not in repr(settings.load())
    assert "AGENTLAB_API_KEY" not in os.environ


def test_the_workshop_is_found_from_a_folder_inside_it(tmp_path, monkeypatch):
    (tmp_path / "modules").mkdir()
    (tmp_path / "modules" / "00-setup.md").touch()
    monkeypatch.chdir(tmp_path / "modules")
    assert settings.workshop_root().samefile(tmp_path)


@hypothesis_settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([*"=\"'# \n\r\\\x00é1", "AGENTLAB_TOP_P", "AGENTLAB_MODEL"])))
def test_any_file_gives_settings_or_a_plain_error(env_file, pieces):
    env_file("".join(pieces))
    try:
        assert settings.load().provider == "builtin"
    except LLMError as error:
        assert "AGENTLAB_" in str(error) or ".env" in str(error)


@pytest.mark.parametrize(
    "last",
    [
        *("AGENTLAB_MODEL=m", "AGENTLAB_MODEL=", "AGENTLAB_MODEL='m'", "agentlab_temperature=0.5"),
        *(
            "AGENTLAB_BASE_URL=http://localhost:9/v1",
            "OPENAI_API_KEY=other",
            "GITHUB_REPOSITORY=a/b",
        ),
    ],
)
@pytest.mark.parametrize(
    "added",
    [
        *(b"AGENTLAB_API_KEY=hush", b"export agentlab_api_key = hush", b'GROQ_API_KEY="hush"'),
        *(b"GITHUB_TOKEN=hush", "AGENTLAB_API_KEY=hush".encode("utf-16-le")),
    ],
)
def test_two_lines_run_together_give_the_line_number_only(tmp_path, last, added):
    (tmp_path / ".env").write_bytes(f"# Mine\n{last}".encode() + added + b"\n")
    with pytest.raises(LLMError, match="Line 2 ") as caught:
        settings.load()
    assert "hush" not in str(caught.value).replace("\\x00", "")


@pytest.mark.parametrize("name", ["MODEL", "BASE_URL", "TEMPERATURE", "THINKING", "TOOL_CHOICE"])
@pytest.mark.parametrize("value", ["sk-proj-1" + "hush" * 8, "mOPENAI_API_KEY=hush"])
def test_a_key_given_as_another_setting_is_refused_and_not_shown(monkeypatch, name, value):
    monkeypatch.setenv(f"AGENTLAB_{name}", value)
    with pytest.raises(LLMError, match=name) as caught:
        settings.load()
    assert "hush" not in str(caught.value)


def test_values_that_only_look_like_two_settings_are_read(env_file):
    env_file("AGENTLAB_API_KEY=ab_CD_EF==\nMY_DATABASE=db?API_MODE=1\nAGENTLAB_MODEL=hf_model-7b")
    assert (settings.load().api_key, settings.load().model) == ("ab_CD_EF==", "hf_model-7b")
