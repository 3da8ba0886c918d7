# Runs a tool, and logs the call in the rows that call_log.py reads. It loads no module, since it runs for every call.
#
# The tool keeps its standard input, and any output that is a file, a terminal or a device. Only a pipe is relayed.

my $LOG      = '/run/crossver/reports/blame.calls';
my $LOG_CAP  = 14 << 20;
my $KEPT     = 4096;
my $READ_CAP = 8 << 20;
my $WNOHANG  = 1;

sub trace {
    my ($tool, $by_path) = @_;
    my $real    = "/run/crossver/blame/real/$tool";
    my @command = (name_as_called($by_path), @ARGV);
    if (-s $LOG > $LOG_CAP) {
        append('cut') if -s $LOG < $LOG_CAP + (1 << 20);
        exec {$real} @command;
        exit 126;
    }
    append('start', $$, $tool, map { unpack 'H*', substr $_, 0, $KEPT } @ARGV);

    my ($out, $err) = map { stream_for($_) } \*STDOUT, \*STDERR;
    my $merged  = $out && $err && $out->{id} eq $err->{id};
    my @streams = grep {$_} $out, $merged ? () : $err;
    my @pipes   = grep { !defined $_->{offset} } @streams;
    pipe $_->{from}, $_->{into} for @pipes;

    my $child = fork // exit 126;
    if (!$child) {
        open STDOUT, '>&', $out->{into} if $out && $out->{into};
        my $into = $merged ? $out->{into} : $err && $err->{into};
        open STDERR, '>&', $into if $into;
        exec {$real} @command;
        exit 126;
    }
    close $_->{into} for @pipes;
    $SIG{$_} = sub { kill $_[0], $child } for qw(HUP INT QUIT TERM USR1 USR2 ALRM);
    @SIG{qw(PIPE CHLD)} = ('IGNORE', sub { });

    my $ended;
    relay(0.05, @pipes) while grep({ $_->{from} } @pipes) && !($ended = waitpid($child, $WNOHANG) > 0);
    waitpid $child, 0 unless $ended;
    my $signal = $? & 127;
    my $code   = $signal ? 128 + $signal : $? >> 8;
    # What the tool left in a pipe takes few reads. More than that comes from a process that it left running.
    for (1 .. 32) { relay(0, @pipes) or last }
    read_file($_) for grep { defined $_->{offset} } @streams;

    # How much a tool writes before a signal ends it is a matter of chance.
    my $checksum = join '-', map { $signal ? 'cut' : "$_->{size}-$_->{sum}" } grep { $_->{size} > $KEPT } @streams;
    append('end', $$, $code, (map { $_ ? unpack('H*', $_->{kept}) : '-' } $out, $merged ? undef : $err), $checksum);

    $SIG{$_} = 'DEFAULT' for qw(HUP INT QUIT TERM USR1 USR2 ALRM PIPE);
    if (grep({ $_->{from} } @pipes) && !fork) {
        relay(undef, @pipes) while grep { $_->{from} } @pipes;
        exit;
    }
    kill $signal, $$ if $signal;
    exit $code;
}

# The kernel gives a script its path in place of argv[0]. If PATH leads to that path, the caller probably used the name.
sub name_as_called {
    my ($by_path) = @_;
    my ($name) = $0 =~ m{([^/]*)$};
    my ($found) = grep {-x} map {"$_/$name"} split /:/, $ENV{PATH} // '/bin:/usr/bin';
    return !$by_path && $found eq $0 ? $name : $0;
}

sub stream_for {
    my ($handle) = @_;
    my ($device, $inode) = stat $handle or return undef;
    my $stream = { handle => $handle, id => "$device:$inode", kept => '', size => 0, sum => 0 };
    return $stream if -p _ || -S _;
    return undef unless -f _;
    # A file that was opened for appending is at its start until the first write.
    my ($size, $flags) = (-s _ || 0, fcntl($handle, 3, 0));
    return { %$stream, offset => $flags & 02000 ? $size : sysseek($handle, 0, 1) + 0 };
}

# Passes on what the pipes hold, and returns whether any was ready.
sub relay {
    my ($seconds, @pipes) = @_;
    my ($ready, @open) = ('', grep { $_->{from} } @pipes);
    vec($ready, fileno $_->{from}, 1) = 1 for @open;
    return 0 unless @open && select($ready, undef, undef, $seconds) > 0;
    for my $pipe (grep { vec $ready, fileno $_->{from}, 1 } @open) {
        my $count = sysread($pipe->{from}, my $text, 65536) // next;
        keep($pipe, $text);
        while (length $text) {
            my $written = syswrite $pipe->{handle}, $text;
            # Errors 4 and 11 are EINTR and EAGAIN. After any other the pipe is closed, so that the tool gets SIGPIPE.
            last unless defined $written || $! == 4 || $! == 11;
            substr $text, 0, $written // 0, '';
        }
        close delete $pipe->{from} if !$count || length $text;
    }
    return 1;
}

sub read_file {
    my ($stream) = @_;
    my $length = sysseek($stream->{handle}, 0, 1) - $stream->{offset};
    open my $file, '<', '/proc/self/fd/' . fileno $stream->{handle} or return;
    sysseek $file, $stream->{offset}, 0;
    return if $length <= 0;
    sysread $file, my $text, $length < $READ_CAP ? $length : $READ_CAP;
    keep($stream, $text);
}

sub keep {
    my ($stream, $text) = @_;
    $stream->{kept} .= substr $text, 0, $KEPT - length $stream->{kept};
    $stream->{size} += length $text;
    $stream->{sum}  += unpack '%32C*', $text;
}

# One write for each row keeps the rows of concurrent calls apart.
sub append {
    open my $log, '>>', $LOG or return;
    syswrite $log, join(',', @_) . "\n";
}

1;
