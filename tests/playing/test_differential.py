"""Whatever is called intact plays like the original. differential.py is the long form of this."""

from pathlib import Path

import players
import pytest
from differential import SUBJECTS, play, try_changes
from support import run_ffmpeg


@pytest.mark.parametrize("name", SUBJECTS)
def test_no_player_contradicts_an_intact(name):
    verdicts, failures = try_changes(name, 16, "quick")
    assert {path: words for path, (words, _) in failures.items()} == {}
    assert verdicts["intact"] < verdicts.total()


@pytest.mark.parametrize(
    "options",
    [
        "-c copy -frames:v 20",
        "-c copy -aspect 3",
        "-c:v copy -af channelmap=1|0 -c:a pcm_s16le",
    ],
)
def test_both_players_notice(subject, options):
    original = subject("pcm.mov")
    run_ffmpeg(f"-i pcm.mov {options} other.mov")
    found = players.contradictions(play(original, "pcm.mov"), play(Path("other.mov"), "pcm.mov"))
    assert {"FFmpeg from 0", "GStreamer from 0"} <= {words.partition(":")[0] for words in found}
