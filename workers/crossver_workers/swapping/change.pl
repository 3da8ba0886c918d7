# Changes a cell's tools. The plan has three lines: an action, the tools, and those that the script calls by path.
#
#   link    puts in the tools of the other root, which has the same libraries
#   borrow  does the same, and makes them load the other root's libraries
#   keep    puts the root's own tools back in the same way, as a control
#   trace   puts trace.pl in front of each tool
#
# A swapped tool is a link and not a wrapper, so its argv[0], streams, signals and process are as usual.
use strict;

my $HOME  = '/run/crossver/blame';
my $OTHER = '/.crossver/1';

my ($action, $tools, $by_path) = map { [split] } (split(/\n/, content_of("$HOME/plan")), '', '');
my %folders = map { (resolved('', $_) // '') => 1 } grep { m{^/} } split(/:/, $ENV{PATH}), '/usr/bin', '/bin';
delete $folders{''};

# One tool may be a link to another, so all are looked up before any is changed.
my %own = map { $_ => scalar file_of('', $_) } @$tools;
my %places;
for my $tool (grep { $own{$_} } @$tools) {
    $places{$tool} = [grep { (resolved('', $_) // '') eq $own{$tool} } map {"$_/$tool"} keys %folders];
}

my (%aside, %adapted);
if    ($action->[0] eq 'trace') { trace() }
elsif ($action->[0] eq 'keep')  { put($_, link_to_own($_)) for keys %places }
else                            { swap($_) for @$tools }

sub swap {
    my ($tool) = @_;
    my $file = file_of($OTHER, $tool);
    unlink @{ $places{$tool} // [] };
    return unless $file;
    adapt($file) if $action->[0] eq 'borrow';
    $places{$tool} //= [map {"$_/$tool"} grep { $folders{$_} } '/usr/bin', '/bin'];
    put($tool, "$OTHER$file");
    # stdbuf looks for its library in these folders, which a root of another implementation lacks.
    return unless $tool eq 'stdbuf';
    for my $folder (map {"/usr/libexec/$_"} qw(coreutils rust-coreutils uutils-coreutils)) {
        symlink "$OTHER$folder", $folder if -d "$OTHER$folder";
    }
}

sub trace {
    my %by_path = map { $_ => 1 } @$by_path;
    for my $tool (keys %places) {
        link_to_own($tool);
        my $guess = $by_path{$tool} ? 1 : 0;
        write_file("$HOME/$tool", 0755, "#!$^X\nrequire '$HOME/trace.pl'; trace('$tool', $guess);\n");
        put($tool, "$HOME/$tool");
    }
    write_file('/run/crossver/reports/blame.calls', 0666, join(',', 'tools', keys %places) . "\n");
}

# The link has the tool's name, because some multi-call binaries choose the tool by the path that was executed.
sub link_to_own {
    my ($tool) = @_;
    mkdir "$HOME/real";
    symlink set_aside($own{$tool}), "$HOME/real/$tool" or die "cannot link $tool: $!\n";
    return "$HOME/real/$tool";
}

sub put {
    my ($tool, $file) = @_;
    for my $place (@{ $places{$tool} }) {
        unlink $place;
        symlink $file, $place or die "cannot replace $place: $!\n";
    }
}

# Moves a file that is in a tool's place. It stays in its folder, because it may find its libraries from there.
sub set_aside {
    my ($file) = @_;
    return $file unless grep { $_ eq $file } map {@$_} values %places;
    return $aside{$file} //= do {
        my $hidden = $file =~ s{([^/]+)$}{.$1.crossver}r;
        rename $file, $hidden or die "cannot move $file: $!\n";
        $hidden;
    };
}

# Makes a file of the other root work in this one. The other root is a private view, so the image does not change.
sub adapt {
    my ($file) = @_;
    return if $adapted{$file}++;
    my $content = content_of("$OTHER$file");
    if ($content =~ /^#!/) {
        # A script may call the real tool under another name, which this root lacks.
        for my $path (grep { !-e } $content =~ m{(?<![\w.\}])(/[\w.+/-]+)}g) {
            my $real = resolved($OTHER, $path);
            adapt($real) if $real && -f "$OTHER$real" && symlink "$OTHER$real", $path;
        }
        return;
    }
    # The path of a program's loader comes just after its headers. A static program has none.
    return unless substr($content, 0, 4096) =~ m{(/[\w./+-]*/ld[\w.+-]*\.so[.\d]*)\0};
    my ($named, $at) = ($1, $-[1]);
    my $loader = loader_for($named);
    substr($content, $at, length $named) = pack('a' . length $named, $loader);
    write_file("$OTHER$file", 0755, $content);
    my $listed = `$loader --list '$OTHER$file' 2>&1`;
    die "$file does not find its libraries outside its own image: $listed\n" if $? || $listed =~ /not found/;
}

# Copies the other root's loader, and changes the folders that it searches into links that lead to that root.
# A variable such as LD_LIBRARY_PATH would do the same, but the programs that `env` or `timeout` start would inherit it.
# The paths are in a binary, so each must keep its length.
sub loader_for {
    my ($named) = @_;
    my $copy = '/.crossver/ld';
    return $copy if -e $copy;
    my $content = content_of($OTHER . (resolved($OTHER, $named) // die "the other image has no $named\n"));
    $content =~ s{/etc/ld\.so\.cache\0}{/.crossver/empty\0}g;
    $content =~ s{(?<=\0)/(lib|usr)(?=[\w/-]*/\0)}{$1 eq 'lib' ? '/.cl' : '/.cu'}ge;
    my %links = ('/.cl' => '/lib', '/.cl64' => '/lib64', '/.cu' => '/usr');
    symlink $OTHER . (resolved($OTHER, $links{$_}) // $links{$_}), $_ for keys %links;
    write_file($copy, 0755, $content);
    return $copy;
}

# A target has each of its tools in both /usr/bin and /bin.
sub file_of {
    my ($root, $tool) = @_;
    return resolved($root, "/usr/bin/$tool");
}

# Follows links as if the root were `/`. It returns undef if the path leads nowhere.
sub resolved {
    my ($root, $path) = @_;
    my ($real, $links, @left) = ('', 0, split m{/}, $path);
    while (defined(my $name = shift @left)) {
        next if $name eq '' || $name eq '.';
        if ($name eq '..') {
            $real =~ s{/[^/]*$}{};
        } elsif (defined(my $target = readlink "$root$real/$name")) {
            return undef if ++$links > 40;
            $real = '' if $target =~ m{^/};
            unshift @left, split m{/}, $target;
        } else {
            $real .= "/$name";
        }
    }
    return -e "$root$real" ? $real : undef;
}

sub content_of {
    open my $file, '<:raw', $_[0] or die "cannot read $_[0]: $!\n";
    local $/;
    return scalar <$file>;
}

sub write_file {
    my ($path, $mode, $content) = @_;
    unlink $path;
    open my $file, '>:raw', $path or die "cannot write $path: $!\n";
    print $file $content and close $file and chmod $mode, $path or die "cannot write $path: $!\n";
}
