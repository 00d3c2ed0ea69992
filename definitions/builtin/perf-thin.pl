#!/usr/bin/perl
# Packs the stream of perf record -o - with gzip, keeping ever fewer of its samples, so that a long run does not fill
# the disk.
#
#   perf-thin.pl SECONDS
#
# It keeps every sample of the first SECONDS, then a half for as long again, then a third, and so on. The period of a
# sample that it keeps is multiplied to stand for the others, so sums stay right. perf itself cannot change its rate.
# The layouts are those of perf_event_open(2). It loads no module, since some systems package them apart.

my ($seconds) = @ARGV;

my ($SAMPLE, $ATTRIBUTES, $TRACING_DATA, $AUXTRACE) = (9, 64, 66, 71);

# A sample starts with those of these fields that its event's sample_type has. Each takes eight bytes.
my @fields = (
    [identifier => 1 << 16], [ip => 1 << 0], [tid => 1 << 1], [time => 1 << 2], [address => 1 << 3],
    [id => 1 << 6], [stream => 1 << 9], [cpu => 1 << 7], [period => 1 << 8],
);

# An event is the offsets of its samples' fields, and the credit of each thread. All events have their id in one place.
my ($first_event, %event_of_id, $first_time);

my ($gzip, $gzip_began);

# gzip holds back hundreds of samples, which late in a run stand for half of it, and a SIGKILL would lose them.
# So a new gzip takes over whenever the run has grown by a twentieth. The outputs of several unpack as one.
sub emit {
    my ($bytes) = @_;
    if (!$gzip || time - $gzip_began > 1 + (time - $^T) / 20) {
        !$gzip or close($gzip) or exit 1;
        open($gzip, "|-", "gzip", "-1") or exit 1;
        binmode($gzip);
        $gzip_began = time;
    }
    print {$gzip} $bytes or exit 1;
}

# Ends the program at the end of the input, so a record that is cut short is left out.
sub take {
    my ($size) = @_;
    my $bytes;
    return $bytes if read(STDIN, $bytes, $size) == $size;
    exit(!$gzip || close($gzip) ? 0 : 1);
}

sub define_event {
    my ($body) = @_;
    my ($size, $sample_type) = unpack("x4 L x16 Q", $body);
    my ($event, $offset) = ({}, 0);
    for my $field (grep { $sample_type & $_->[1] } @fields) {
        $event->{$field->[0]} = $offset;
        $offset += 8;
    }
    $first_event //= $event;
    $event_of_id{$_} = $event for unpack("Q*", substr($body, $size));
}

# Returns the body of a sample with its new period, or nothing if the sample is left out.
sub thin {
    my ($body) = @_;
    my $id_at = $first_event->{identifier} // $first_event->{id};
    my $event = defined $id_at ? $event_of_id{unpack("x$id_at Q", $body)} : $first_event;
    return $body if !$event || grep { !defined $event->{$_} } qw(tid time period);
    my ($tid, $time, $period) = map { unpack("x$event->{$_} Q", $body) } qw(tid time period);
    $first_time //= $time;
    my $stride = 1 + int(($time - $first_time) / 1e9 / $seconds);
    return $body if $stride <= 1;

    # A thread's first credit is random, so that one with a few samples has its fair chance.
    my $credit = \$event->{credits}{$tid};
    $$credit = ($$credit // rand()) + 1 / $stride;
    return if $$credit < 1;
    $$credit -= 1;
    substr($body, $event->{period}, 8) = pack("Q", $period * $stride);
    return $body;
}

binmode(STDIN);
emit(take(16));
while (1) {
    my $header = take(8);
    my ($type, $size) = unpack("L x2 S", $header);
    my $body = take($size - 8);
    define_event($body) if $type == $ATTRIBUTES;
    $body = thin($body) // next if $type == $SAMPLE;
    # The data of these two follows them, and is not in their size.
    $body .= take(unpack("L", $body)) if $type == $TRACING_DATA;
    $body .= take(unpack("Q", $body)) if $type == $AUXTRACE;
    emit($header . $body);
}
