from contextlib import suppress

import pytest
from sqlalchemy import select

from crossver.app.schedules.config_watch import ConfigWatch
from crossver.app.schedules.notifications import deliver_due
from crossver.config import LastSoundConfig, read_config
from crossver.domain.errors import InputError
from crossver.settings import read_settings
from crossver.store import tables
from tests.support.receivers import Receiver

SCHEDULE = "[[schedule]]\nname = 'mine'\ncron = '0 3 * * *'\n"


class Home:
    def __init__(self, folder, store, receiver):
        self.store, self.receiver = store, receiver
        self.settings = read_settings({"CROSSVER_HOME": str(folder)})
        self.file, self.notify = self.settings.config, f"[notify]\nurls = ['{receiver.url}']\n"
        self.write(SCHEDULE + self.notify)

    def write(self, text):
        self.file.unlink() if text is None else self.file.write_text(text)

    def beat(self):
        return ConfigWatch(self.store, LastSoundConfig(self.settings).read)

    def told(self, *beats, readings=3):
        """The last word of each title that the receiver has had."""
        for beat in beats * readings:
            with suppress(InputError):
                beat.reload()
            deliver_due(self.store, beat.current.config.notify)
        return [message["title"].split()[-1] for message in self.receiver.messages]


@pytest.fixture
def home(tmp_path, store, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Receiver() as receiver:
        yield Home(tmp_path, store, receiver)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (None, "is gone"),
        ("# nothing\n", "is empty"),
        (SCHEDULE + "crno = 1", "has a mistake on line 4"),
        (SCHEDULE, "has lost its receivers"),
        ("[notify]\nurls = []", "has lost its schedules"),
    ],
)
def test_a_fault_and_its_end_are_each_told_once_and_the_last_sound_file_holds(home, text, fault):
    first, second = home.beat(), home.beat()
    sound = first.current.config
    assert home.told(first, second) == []
    home.write(text)
    assert home.told(first, second) == ["faulty"]
    assert f"crossver.toml {fault}." in home.receiver.messages[0]["message"]
    with pytest.raises(InputError):
        read_config(home.settings)

    restarted = home.beat()
    assert home.told(restarted) == ["faulty"]
    assert first.current.config == restarted.current.config == sound
    home.write(SCHEDULE + home.notify)
    assert home.told(home.beat(), first, second) == ["faulty", "mended"]


def test_a_file_that_is_empty_only_while_it_is_saved_is_no_news(home):
    beat = home.beat()
    home.write("")
    home.told(beat, readings=1)
    home.write(SCHEDULE + home.notify)
    assert home.told(beat) == []


def test_schedules_and_receivers_can_be_dropped_on_purpose(home):
    beat = home.beat()
    home.write("schedule = []\n[notify]\nurls = []")
    assert home.told(beat) == []
    assert (beat.current.config.schedules, home.beat().current.config.notify.urls) == ((), ())


def test_deleting_the_copy_that_the_fault_names_brings_back_the_defaults(home):
    home.beat()
    home.write(None)
    [copy] = home.file.parent.glob("last-sound-*")
    assert f"delete {copy} and restart" in home.beat().current.fault
    copy.unlink()
    assert [schedule.name for schedule in home.beat().current.config.schedules] == ["nightly"]


def test_a_faulty_file_with_no_sound_one_before_it_is_refused(home):
    home.write("crno = 1")
    with pytest.raises(InputError, match="unknown key"):
        home.beat()


def test_secrets_stay_out_of_the_store_and_the_copy_is_private(home):
    beat, home.receiver.status = home.beat(), 500
    home.write(f"{Receiver.SECRET} = 1")
    home.told(beat)
    assert Receiver.SECRET in beat.current.fault
    with home.store.read() as tx:
        stored = repr([tx.execute(select(table)).all() for table in tables.metadata.sorted_tables])
    assert "line 1" in stored
    assert Receiver.SECRET not in stored
    assert [copy.stat().st_mode & 0o777 for copy in home.file.parent.glob("last-sound-*")] == [0o600]


def test_a_receiver_that_was_down_does_not_hear_of_a_fault_that_is_over(home):
    beat, home.receiver.status = home.beat(), 500
    home.write("")
    home.told(beat)
    home.write(SCHEDULE + home.notify)
    home.receiver.status = 200
    assert home.told(beat) == ["mended"]
    with home.store.read() as tx:
        assert not tx.execute(select(tables.outbox)).all()
