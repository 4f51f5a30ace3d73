# SPDX-License-Identifier: GPL-2.0
"""One QEMU process: its command line, its channels, and what its kernel said."""

import ctypes
import json
import os
import queue
import re
import signal
import socket
import subprocess
import tempfile
import threading
import time
from pathlib import Path

# Every generation runs the same instructions: only IBS differs.
FEATURES = ('ssse3 sse4.1 sse4.2 popcnt abm aes pclmulqdq xsave xsaveopt avx avx2 fma f16c bmi1 '
            'bmi2 movbe rdrand rdtscp pdpe1gb fsgsbase smep smap arat').split()

# A busy host stops the guest for seconds at a time, which its watchdogs must not mind.
KERNEL_ARGUMENTS = ('console=ttyS0 loglevel=5 oops=panic panic=-1 sysrq_always_enabled '
                    'no_console_suspend nowatchdog no_timer_check tsc=reliable '
                    'rcupdate.rcu_cpu_stall_timeout=120 rcupdate.rcu_expedited=1 mitigations=off '
                    'numa_balancing=disable init_on_alloc=0 cryptomgr.notests').split()

TROUBLE = re.compile('|'.join(
    Path(__file__).with_name('kernel-faults.txt').read_text().splitlines()))

PORTS = ('control', 'stdin', 'stdout', 'stderr')
SILENCE_SECONDS = 180
ALARM_SECONDS = 20
PR_SET_PDEATHSIG = 1


class Failure(Exception):
    """The machine, not the command in it, went wrong."""


def hardware(cpu, cpus, gigabytes):
    """What a saved machine and its resumed copy must agree on."""
    half = cpus // 2
    arguments = [
        '-nodefaults', '-no-user-config', '-display', 'none', '-no-reboot',
        '-L', '/usr/share/qemu', '-L', '/usr/share/seabios',
        '-accel', 'tcg,thread=multi,tb-size=512',
        '-machine', 'q35,smm=off,sata=off,smbus=off', '-m', f'{gigabytes}G',
        '-cpu', ','.join(['qemu64,vendor=AuthenticAMD,xlevel=0x8000001b,level=13,+svm', cpu,
                          *(f'+{feature}' for feature in FEATURES)]),
        '-smp', f'{cpus},sockets=2,cores={half},threads=1',
        '-serial', 'chardev:console', '-mon', 'chardev=monitor,mode=control',
        '-device', 'virtio-serial-pci,max_ports=6', '-device', 'virtconsole,chardev=terminal']
    for node in 0, 1:
        arguments += [
            '-object', f'memory-backend-ram,id=ram{node},size={gigabytes * 512}M',
            '-numa', f'node,nodeid={node},memdev=ram{node}',
            '-numa', f'cpu,node-id={node},socket-id={node}']
    for port in PORTS:
        arguments += ['-device', f'virtserialport,chardev={port},name={port}']
    for share in 'root', 'folder':
        arguments += ['-device', f'virtio-9p-pci,fsdev={share},mount_tag={share},vectors=0']
    return arguments


def in_background(function, *arguments):
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def die_with_parent():
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


class Machine:
    def __init__(self, command, folder, on_terminal=False):
        self.console = []
        self.channels = {}
        self._messages = queue.Queue()
        self._errors = tempfile.TemporaryFile('w+')
        share = 'local,security_model=none,multidevs=remap'
        command = [*command,
                   '-fsdev', f'{share},id=root,path=/,readonly=on',
                   '-fsdev', f'{share},id=folder,path={folder.replace(",", ",,")}',
                   '-chardev', ('stdio,signal=off' if on_terminal else 'null') + ',id=terminal']
        theirs = []
        for name in *PORTS, 'console', 'monitor':
            self.channels[name], end = socket.socketpair()
            theirs.append(end)
            command += ['-chardev', f'socket,id={name},fd={end.fileno()}']
        elsewhere = None if on_terminal else subprocess.DEVNULL
        self._process = subprocess.Popen(
            command, stdin=elsewhere, stdout=elsewhere, stderr=self._errors,
            pass_fds=[end.fileno() for end in theirs], preexec_fn=die_with_parent)
        for end in theirs:
            end.close()
        self._monitor = self.channels['monitor'].makefile('r')
        self._negotiated = False
        self._console_reader = in_background(self._read, 'console', self.console.append)
        in_background(self._read_control)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.terminate()
        self._process.wait()

    def _read(self, name, take):
        try:
            for line in self.channels[name].makefile('r', errors='replace'):
                take(line.rstrip())
        except ConnectionError:
            pass

    def _read_control(self):
        self._read('control', self._messages.put)
        self._messages.put(None)

    def monitor(self, command, **arguments):
        if not self._negotiated:
            self._negotiated = True
            self.monitor('qmp_capabilities')
        try:
            self.channels['monitor'].sendall(
                json.dumps({'execute': command, 'arguments': arguments}).encode())
            for reply in map(json.loads, self._monitor):
                if 'error' in reply:
                    raise self.failure(f'QEMU refused {command}: {reply["error"]["desc"]}')
                if 'return' in reply:
                    return reply['return']
        except ConnectionError:
            pass
        raise self.failure('QEMU ended')

    def failure(self, reason, first_line=-60):
        self._errors.seek(0)
        lines = [*self.console[first_line:], *self._errors.read().splitlines()]
        return Failure('\n'.join([reason + '. The console said:', *lines]))

    def _hung(self, reason):
        """Ask the kernel what its CPUs run, and which tasks are blocked."""
        first_line = max(len(self.console) - 60, 0)
        for key in b'9', b'l', b'w':
            self.monitor('chardev-send-break', id='console')
            self.channels['console'].sendall(key)
            time.sleep(2)
        return self.failure(reason, first_line)

    def _listen(self):
        """The guest speaks every few seconds, unless it hangs or is suspended."""
        for _ in range(SILENCE_SECONDS // ALARM_SECONDS):
            try:
                return self._messages.get(timeout=ALARM_SECONDS)
            except queue.Empty:
                # On a busy host its own alarm may have rung before it fell asleep.
                if self.monitor('query-status')['status'] == 'suspended':
                    self.monitor('system_wakeup')
        raise self._hung(f'the guest hung: no sign of life for {SILENCE_SECONDS} s')

    def next_message(self, timeout=0):
        started = time.monotonic()
        while (message := self._listen()) == 'alive':
            if timeout and time.monotonic() - started > timeout:
                raise self._hung(f'timed out after {timeout} s')
        if message is None:
            self.wait_for_power_off()
            raise self.failure('the guest stopped early')
        return message

    def check_console(self):
        for number, line in enumerate(self.console):
            if TROUBLE.search(line):
                raise self.failure('the kernel reported a fault', max(number - 5, 0))

    def wait_for_power_off(self):
        self._console_reader.join(SILENCE_SECONDS)
        if self._console_reader.is_alive():
            raise self._hung('the guest did not power off')
        self.check_console()

    def copy_out(self, name, descriptor):
        """Returns the thread that copies. Once nobody reads, the rest is thrown away."""
        def copy():
            with open(descriptor, 'wb', closefd=False) as output:
                while data := self.channels[name].recv(65536):
                    output.write(data)
                    output.flush()

        def copy_or_discard():
            try:
                copy()
            except BrokenPipeError:
                while self.channels[name].recv(65536):
                    pass
        return in_background(copy_or_discard)

    def copy_in(self, descriptor):
        def copy():
            try:
                while descriptor is not None and (data := os.read(descriptor, 65536)):
                    self.channels['stdin'].sendall(data)
            except OSError:
                pass
            self.channels['stdin'].close()
        in_background(copy)
