#!/usr/bin/perl
# Adds what comes through a job's two pipes to its logs, and exits with 1 if some could not be written.
#
#   copier.pl PIPE PIPE PIPE STDOUT_LOG STDERR_LOG [ROUND_FILE ROUND]
#
# It reads the pipes on 7 and 8, and has their other ends on 5 and 6. The end of its input says that the
# program is over. It then removes the three named pipes, which spares the job a program.
# It loads no module, since some systems package them apart.
#
# ROUND is given for ranks that label their lines, and that a debugger may restart. It writes another round to
# ROUND_FILE and then kills them, which the launcher reports as a crash. So from then on, only the ranks' lines count.

# These are F_SETFL and, on Linux, F_SETPIPE_SZ.
my ($set_flags, $set_size) = (4, 1031);
my @names = splice(@ARGV, 0, 3);
my (undef, undef, $round_file, $round) = @ARGV;
my (@streams, $lost);
for my $index (0, 1) {
    my $stream = {};
    open($stream->{pipe}, "<&=", 7 + $index) and open($stream->{inlet}, ">&=", 5 + $index) or exit 1;
    open($stream->{log}, ">>", $ARGV[$index]);
    push @streams, $stream;
}

# The file is opened anew each time, which makes NFS look for changes. The round abandoned is no restart.
sub is_restarting {
    open(my $file, "<", $round_file) or return 0;
    my $now = <$file>;
    return $now =~ /\n/ && $now ne "$round\n" && $now ne "abandoned\n";
}

# A line that an earlier block has begun is kept or left out as its start was.
sub without_report_of_restart {
    my ($stream, $block) = @_;
    my ($restarting, $kept) = (is_restarting(), "");
    for my $line (split /^/, $block) {
        $stream->{skipping} = $restarting && $line !~ /^\[\d+\] / unless $stream->{within_line};
        $stream->{within_line} = $line !~ /\n/;
        $kept .= $line unless $stream->{skipping};
    }
    return $kept;
}

# A log that cannot be written is no reason to stop reading: a broken pipe would kill the program.
sub copy_block {
    my ($stream) = @_;
    my $size = sysread($stream->{pipe}, my $block, 1 << 20);
    fcntl($stream->{pipe}, $set_size, 1 << 20) if $size >= 1 << 16 && $^O eq "linux" && !$stream->{widened}++;
    $block = without_report_of_restart($stream, $block) if $round_file;
    for (my $done = 0; $done < length $block;) {
        my $written = syswrite($stream->{log}, $block, length($block) - $done, $done);
        $lost = 1, last unless $written;
        $done += $written;
    }
    return $size;
}

# Waits that long at most for something to copy. It returns whether the input has ended, if that is watched.
sub copy_ready {
    my ($seconds, $watch_input) = @_;
    my $ready = "";
    vec($ready, 0, 1) = $watch_input;
    vec($ready, fileno $_->{pipe}, 1) = 1 for @streams;
    my $count = select($ready, undef, undef, $seconds);
    # ssh makes the streams that it shares with the program non-blocking, and a burst of output would then be lost.
    $watch_input and fcntl($_->{inlet}, $set_flags, 0) for @streams;
    return 0 if $count <= 0;
    @streams = grep { !vec($ready, fileno $_->{pipe}, 1) || copy_block($_) } @streams;
    return vec($ready, 0, 1);
}

1 until copy_ready(0.1, 1);
close $_->{inlet} for @streams;

# What the program has left in the background holds the job up for a second or two. It may
# outlive the job, so a process outside the job's group goes on copying for it.
my $deadline = time + 2;
do { copy_ready(0.1, 0) } while @streams && time < $deadline;
# NFS would keep a pipe that is still open under another name.
close STDIN;
unlink @names;
my $heir = @streams ? fork : undef;
# The job may end, and its group be killed, before the child has had its first turn.
setpgrp($heir, $heir) if $heir;
exit($lost ? 1 : 0) if !@streams || $heir;
copy_ready(undef, 0) while @streams;
