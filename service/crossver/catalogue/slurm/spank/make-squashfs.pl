# Prints a squashfs 4.0 with one file, `greeting`, and nothing compressed. The images have no mksquashfs.
use strict;

my $text = "hello from the image\n";
my $none = ~0;

# A table is a block with its length in front. The top bit says that it is not compressed.
sub table { pack('v', 0x8000 | length $_[0]) . $_[0] }

# An inode starts with its type, mode, owner, group, time and number.
my $file = pack('v4 V2', 2, 0644, 0, 0, 0, 1) . pack('V5', 96, 0xffffffff, 0, length $text, 1 << 24 | length $text);
my $listing = pack('V3', 0, 0, 1) . pack('v4', 0, 0, 2, length('greeting') - 1) . 'greeting';
my $root = pack('v4 V2', 1, 0755, 0, 0, 0, 2) . pack('V2 v2 V', 0, 2, length($listing) + 3, 0, 3);

my $body = $text;
sub append { my $place = 96 + length $body; $body .= $_[0]; $place }
my $inodes = append(table($file . $root));
my $folders = append(table($listing));
my $owners = append(pack 'Q<', append(table(pack 'V', 0)));

my $image = pack('a4 V4 v6 Q<8', 'hsqs', 2, 0, 4096, 0, 1, 12, 0x021b, 1, 4, 0,
    length $file, 96 + length $body, $owners, $none, $inodes, $folders, $none, $none) . $body;
print pack('a4096', $image);
