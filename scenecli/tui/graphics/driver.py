"""Textual's driver for Linux and macOS, with the probe between the keyboard and the parser.

Textual takes an answer that it does not know for typed keys, and the digits in one would change the screen.
"""

import codecs
import fcntl
import os
import select
import struct
import termios
from dataclasses import dataclass

from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver
from textual.geometry import Size
from textual.message import Message

from scenecli.tui.graphics.probe import Graphics, Probe

PAUSE_SECONDS = 0.05


@dataclass
class GraphicsFound(Message):
    graphics: Graphics


class ProbingDriver(LinuxDriver):
    def run_input_thread(self) -> None:
        probe = Probe(self.write, lambda graphics: self.send_message(GraphicsFound(graphics)))
        parser, decoder = XTermParser(), codecs.getincrementaldecoder("utf-8")("replace")
        probe.start()
        while not self.exit_event.is_set():
            if not select.select([self.fileno], [], [], PAUSE_SECONDS)[0]:
                keys = probe.keys_after_pause()
            elif received := os.read(self.fileno, 4096):
                keys = probe.keys_in(decoder.decode(received))
            else:
                return
            # The parser takes an empty string for the end of the input.
            for message in [*(parser.feed(keys) if keys else []), *parser.tick()]:
                self.process_message(message)

    def cell_size(self) -> Size | None:
        """In pixels. Unlike the probe's answer, this follows a change of font; but not every terminal sets it."""
        window = fcntl.ioctl(self.fileno, termios.TIOCGWINSZ, bytes(8))
        lines, columns, width, height = struct.unpack("4H", window)
        return Size(width // max(1, columns), height // max(1, lines)) or None
