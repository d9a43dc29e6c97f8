import subprocess
import sys

PROGRAM = """
import signal, textsim
analyzer, text = textsim.Analyzer(), " ".join(chr(0xAC00 + n) * 3 for n in range(2000))
jobs = [lambda: analyzer(text), lambda: analyzer.analyze([text, ""])]
signal.signal(signal.SIGALRM, signal.default_int_handler)
for job in jobs * 20:
    job()
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.001)
        while True:
            job()
    except KeyboardInterrupt:
        pass
"""


def test_an_interrupt_during_a_kernel_is_a_plain_keyboard_interrupt():
    child = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert child.returncode == 0, child.stderr
