# terminal.pl COMMAND... runs the command on a pseudo-terminal, copies what appears there to standard output, and exits
# as the command did. Only its own failures go to standard error.
#
# It is Perl because a shell cannot open a terminal, and `script` cannot size one without stty, which is under test.
# It needs only perl-base, which every Debian and Ubuntu has.
use strict;
use POSIX ();

my ($ROWS, $COLUMNS) = (24, 80);
# Linux has the same numbers on x86-64 and on arm64.
my ($TIOCSPTLCK, $TIOCGPTN, $TIOCSWINSZ) = (0x40045431, 0x80045430, 0x5414);
my $TICK_SECONDS = 0.05;
my $QUIET_TICKS = 10;
my $OPEN_FLAGS = POSIX::O_RDWR | POSIX::O_NOCTTY | POSIX::O_NONBLOCK;

my ($unlocked, $number) = (pack("i", 0)) x 2;
my $size = pack "S4", $ROWS, $COLUMNS, 0, 0;
sysopen my $master, "/dev/ptmx", $OPEN_FLAGS or die "/dev/ptmx: $!\n";
ioctl $master, $TIOCSPTLCK, $unlocked and ioctl $master, $TIOCGPTN, $number and ioctl $master, $TIOCSWINSZ, $size
    or die "/dev/ptmx: $!\n";
my $path = "/dev/pts/" . unpack "i", $number;
sysopen my $slave, $path, $OPEN_FLAGS or die "$path: $!\n";

sub start_command {
    # The first terminal that a new session opens becomes its controlling terminal.
    POSIX::setsid;
    open STDIN, "+<", $path and POSIX::dup2(0, 1) and POSIX::dup2(0, 2) or die "$path: $!\n";
    delete $ENV{PERL_BADLANG};
    $ENV{TERM} = "xterm";
    exec { $ARGV[0] } @ARGV or POSIX::_exit(127);
}

# Returns whether there was any output.
sub copy_output {
    sysread $master, my $output, 65536 or return 0;
    print $output;
    return 1;
}

sub reads_lines {
    my $settings = POSIX::Termios->new;
    $settings->getattr(fileno $slave);
    return $settings->getlflag & POSIX::ICANON;
}

# The kernel refuses a read of no bytes only while another process is blocked in a read.
sub has_waiting_reader {
    return !defined sysread $slave, my $nothing, 0;
}

# Nobody types, so whoever waits for input gets Ctrl-D. It must not be typed ahead in line mode: a switch to raw mode,
# as by `srun --pty`, would turn it into a NUL, which the job's terminal echoes. Programs in raw mode usually wait in
# poll(), which cannot be seen from here, so they get it whenever they have been quiet for a while.
sub end_input {
    my ($quiet_ticks) = @_;
    POSIX::tcflush(fileno $slave, POSIX::TCIFLUSH);
    syswrite $master, "\cD" if reads_lines() ? has_waiting_reader() : $quiet_ticks % $QUIET_TICKS == 0;
}

my $command = fork // die "fork: $!\n";
start_command() if !$command;

$| = 1;
# With a handler, the command's end interrupts select.
$SIG{CHLD} = sub { };
my $quiet_ticks = 0;
until (waitpid $command, POSIX::WNOHANG) {
    vec(my $watched = "", fileno $master, 1) = 1;
    select $watched, undef, undef, $TICK_SECONDS;
    if (copy_output()) { $quiet_ticks = 0 } else { end_input(++$quiet_ticks) }
}
my $status = $?;

# A process that was left in the background could otherwise write for ever.
POSIX::tcflow(fileno $slave, POSIX::TCOOFF);
1 while copy_output();
exit($status & 127 ? 128 + ($status & 127) : $status >> 8);
