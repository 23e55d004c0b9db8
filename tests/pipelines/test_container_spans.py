"""`verify --from --to` on containers whose frames have been tampered with."""

from dataclasses import replace

import pytest
from consults import CAMERA, MANIFEST, MICROPHONE, MS, Media, check, ffmpeg, record, sound
from packet_edits import PICTURE, SOUND, changed, dropped
from support import treekeccak


def test_partial_check_judges_only_its_span(consult):
    path = changed(consult, PICTURE, 70).write()
    check(path, "intact", "--to", "1.9")
    check(path, "modified", "--from", "3")
    check(changed(consult, PICTURE, 119).write(), "intact", "--from", "4")
    check(dropped(consult, SOUND, 120).write(), "intact", "--from", "4.1")
    check(changed(consult, PICTURE, 60).write(), "intact", "--to", "2")
    check(dropped(consult, PICTURE, 70).write(), "intact", "--to", "1.9")


def foreign(consult, start_us):
    """A second of other pictures, from that time on."""
    pictures = [packet for packet in consult.packets if packet.stream == PICTURE][:30]
    return [
        replace(packet.flipped(), time_us=start_us + n * 33 * MS)
        for n, packet in enumerate(pictures)
    ]


def after_other_pictures(consult):
    later = [replace(packet, time_us=packet.time_us + 1000 * MS) for packet in consult.packets]
    return Media(consult.streams, [*foreign(consult, 100 * MS), *later])


def before_other_pictures(consult):
    return Media(consult.streams, [*consult.packets, *foreign(consult, 6100 * MS)])


def with_a_later_picture_changed_and_shown_early(consult):
    at = consult.find(PICTURE, 150)
    return consult.splice(at, at + 1, replace(consult.packets[at].flipped(), time_us=3010 * MS))


def with_a_later_picture_shown_early(consult):
    at = consult.find(PICTURE, 150)
    return consult.splice(at, at + 1, replace(consult.packets[at], time_us=3010 * MS))


def with_later_pictures_changed_and_shown_first(consult):
    later = [replace(packet, time_us=packet.time_us + 5000 * MS) for packet in consult.packets]
    at = consult.find(PICTURE, 70)
    later[at] = replace(later[at].flipped(), time_us=0)
    return Media(consult.streams, later)


def with_its_first_sound_changed(consult):
    return changed(consult, SOUND, 0)


def without_its_first_pictures(consult):
    return consult.keep(lambda packet: packet.time_us > 1.1e6)


@pytest.mark.parametrize(
    ("edit", "span"),
    [
        (after_other_pictures, "--from 2.5 --to 3.5"),
        (before_other_pictures, "--from 5 --to 7"),
        (before_other_pictures, "--segments 4-"),
        (with_a_later_picture_changed_and_shown_early, "--from 2.5 --to 3.5"),
        (with_a_later_picture_shown_early, "--from 2.5 --to 3.5"),
        (with_later_pictures_changed_and_shown_first, "--from 4.5"),
        (with_its_first_sound_changed, "--from 4.5"),
        (without_its_first_pictures, "--from 2.5 --to 3.5"),
    ],
    ids=lambda value: getattr(value, "__name__", value),
)
def test_partial_check_counts_what_changes_the_span_in_a_player(consult, edit, span):
    check(edit(consult).write(), "modified", *span.split())


def test_damage_outside_the_span_is_told_from_what_is_within(consult):
    path = with_its_first_sound_changed(consult).write()
    done = treekeccak("verify", path, "--manifest", MANIFEST, "--from", "4.5")
    assert "1 frame differs; all 3 segments are intact within the span" in done.stdout


def test_a_picture_that_the_span_is_decoded_from():
    record(
        CAMERA.replace("key-int-max=60", "key-int-max=250"),
        MICROPHONE,
        properties="segment-duration=500000000",
    )
    consult = Media.read("consult.mkv")
    check(changed(consult, PICTURE, 70).write(), "modified", "--from", "4.5")
    check(changed(consult, SOUND, 120).write(), "intact", "--from", "4.5")


def test_samples_that_differ_may_lie_anywhere():
    record(sound())
    path = ffmpeg("-i consult.mkv -af volume=0:enable=trunc(t/5) -c:a pcm_s16le quiet.mkv")
    (span,) = check(path, "modified", "--to", "1")["damaged"]
    assert (span["kind"], span["start_us"]) == ("differs", 4_000_000)
