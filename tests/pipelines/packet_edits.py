"""What can be done to one packet of a consult."""

from dataclasses import replace

from consults import MS

PICTURE, SOUND = 0, 1


def changed(media, stream, number):
    at = media.find(stream, number)
    return media.splice(at, at + 1, media.packets[at].flipped())


def dropped(media, stream, number):
    at = media.find(stream, number)
    return media.splice(at, at + 1)


def repeated(media, stream, number):
    at = media.find(stream, number)
    return media.splice(at, at, media.packets[at])


def borrowed(media, stream, number):
    """A packet from the other end of the recording is put in, at a time that fits."""
    at = media.find(stream, number)
    far = media.packets[media.find(stream, -3 if 0 <= number < 150 else 3)]
    return media.splice(at, at, replace(media.packets[at], data=far.data))


def swapped(media, stream, number):
    """With its neighbour, and leaving the times in order."""
    a, b = (media.find(stream, n) for n in (number, number + 1 if number >= 0 else number - 1))
    one, other = media.packets[a], media.packets[b]
    media = media.splice(a, a + 1, replace(one, data=other.data))
    return media.splice(b, b + 1, replace(other, data=one.data))


def retimed(media, stream, number):
    at = media.find(stream, number)
    late = replace(media.packets[at], time_us=media.packets[at].time_us + 200 * MS)
    return media.splice(at, at + 1, late)
