"""Changes containers at random, and plays each that is still called intact.

    PYTHONPATH=tests /usr/bin/python3 tests/playing/differential.py CHANGES [SEED [SUBJECT...]]

makes that many changes to each subject, prints the counts, and keeps what a player contradicts.
"""

import collections
import json
import random
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import players
from changes import Changer
from support import run_ffmpeg, treekeccak

VIDEO = "-f lavfi -i testsrc2=size=64x48:rate=10:duration=3"
SOUND = "-f lavfi -i aevalsrc=sin(2000*t*t)/2|sin(900*t*(t+1))/3:s=48000:d=3"
H264 = f"{VIDEO} {SOUND} -c:v libx264 -g 10 -sc_threshold 0 -threads 1"
AAC = "-c:a aac -aac_pns 0"
SUBJECTS = {
    "plain.mp4": f"{H264} {AAC}",
    "fragmented.mp4": f"{H264} {AAC} -movflags frag_keyframe+empty_moov+default_base_moof",
    "indexed.mp4": f"{H264} {AAC} -movflags frag_keyframe+dash+global_sidx+skip_trailer",
    "pcm.mov": f"{H264} -c:a pcm_s16le",
    "plain.mkv": f"{H264} {AAC} -write_crc32 0 -cluster_time_limit 900",
    "plain.webm": f"{VIDEO} {SOUND} -c:v libvpx -g 10 -c:a libopus -cluster_time_limit 900",
    "plain.ts": f"{H264} {AAC}",
    "plain.avi": f"{VIDEO} {SOUND} -c:v mpeg4 -g 10 -c:a pcm_s16le",
    "plain.flv": f"{H264} {AAC} -flvflags add_keyframe_index",
    "plain.ogg": f"{VIDEO} {SOUND} -c:v libtheora -g 10 -c:a libvorbis -page_duration 400000",
    "plain.nut": f"{H264} {AAC}",
    "plain.ivf": f"{VIDEO} -c:v libvpx -g 10",
    "plain.wav": f"{SOUND} -c:a pcm_s24le",
}


def record(name, folder=Path()):
    path = folder / name
    run_ffmpeg(f"-y {SUBJECTS[name]} -metadata title=Consult -fflags +bitexact {path}")
    assert treekeccak("seal", "--frames", "--backend", "cpu", path).returncode == 0
    assert "may differ" not in treekeccak("verify", path).stdout, "each change would be in doubt"
    return path


def play(path, name):
    return players.play(path, VIDEO in SUBJECTS[name], SOUND in SUBJECTS[name])


def verdict_on(path, original):
    done = treekeccak("verify", "--json", "--backend", "cpu", path, "--manifest", f"{original}.tkm")
    return json.loads(done.stdout)["verdict"]


def try_changes(name, count, seed, folder=Path()):
    """The count of each verdict, and the changes that a player contradicts, with their bytes."""
    original = record(name, folder)
    shown, changer = play(original, name), Changer(original, random.Random(f"{name} {seed}"))
    changed, verdicts, failures = folder / f"changed-{name}", collections.Counter(), {}
    for player in ("FFmpeg", "GStreamer"):
        assert shown[player, 0].pictures or shown[player, 0].sound, f"{player} cannot play {name}"

    for number in range(count):
        data, how = changer.change()
        changed.write_bytes(data)
        verdict = verdict_on(changed, original)
        verdicts[verdict] += 1
        found = verdict == "intact" and list(players.contradictions(shown, play(changed, name)))
        # GStreamer's seeks in some containers depend on how its threads happen to run.
        if found and set(found) & set(players.contradictions(shown, play(changed, name))):
            failures[f"{seed}-{number}-{name}"] = (f"{how}: {'; '.join(found)}", data)
    return verdicts, failures


def try_apart(name, count, seed):
    with TemporaryDirectory() as folder:
        return try_changes(name, count, seed, Path(folder))


def main(count, seed="1", *names):
    names, totals = names or list(SUBJECTS), collections.Counter()
    with ProcessPoolExecutor() as pool:
        jobs = [pool.submit(try_apart, name, int(count), seed) for name in names]
        for name, job in zip(names, jobs, strict=True):
            verdicts, failures = job.result()
            totals += verdicts + collections.Counter(contradicted=len(failures))
            print(name, dict(verdicts), flush=True)
            for path, (words, data) in failures.items():
                Path(path).write_bytes(data)
                print(f"  {path}: {words}", flush=True)
    print("all", dict(totals))
    return totals["contradicted"] > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
