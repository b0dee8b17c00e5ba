// SPDX-License-Identifier: MIT
/* For each enum meaning: the value of the field "meaning", and a description. */
#include "drivers/counters.h"

/* clang-format off */
#define MEANINGS(X) \
	X(FLUSH, "flush", "work was still posted when a QP closed") \
	X(PRIORITY_RCV_BYTES, "priority-rcv-bytes", "traffic of one priority arrived") \
	X(PRIORITY_XMIT_BYTES, "priority-xmit-bytes", "traffic of one priority was sent") \
	X(FEC_CORRECTED, "fec-corrected", "FEC repaired errors on the cable") \
	X(CONGESTION, "congestion", "the network is congested") \
	X(CNP_SENT, "cnp-sent", "this host asked a sender to slow down") \
	X(CNP_RECEIVED, "cnp-received", "a receiver asked this host to slow down") \
	X(ECN_MARKED, "ecn-marked", "a switch marked packets as congested") \
	X(EARLY_RETRANSMIT, "early-retransmit", "packets were sent again ahead of the timeout") \
	X(XMIT_WAIT, "xmit-wait", "the port had to wait before it could send") \
	X(PAUSE_SENT, "pause-sent", "this host told the switch to pause") \
	X(PAUSE_RECEIVED, "pause-received", "the switch told this host to pause") \
	X(PAUSE_TIME_SENT, "pause-time-sent", "this host kept the switch paused") \
	X(PAUSE_TIME_RECEIVED, "pause-time-received", "the switch kept this host paused") \
	X(ERROR, "error", "the driver counted errors") \
	X(RETRANSMIT, "retransmit", "packets had to be sent again") \
	X(TIMEOUT, "timeout", "a peer did not acknowledge in time") \
	X(OUT_OF_SEQUENCE, "out-of-sequence", "packets were lost or arrived out of order") \
	X(DUPLICATE, "duplicate", "a peer sent requests again that had already arrived") \
	X(RETRIES_EXCEEDED, "retries-exceeded", "a QP gave up on a peer that did not answer") \
	X(RNR_RETRIES_EXCEEDED, "rnr-retries-exceeded", "a QP gave up on a peer that posted no receive buffer") \
	X(NO_RECEIVE_BUFFER, "no-receive-buffer", "a program here posted no receive buffer in time") \
	X(PEER_NOT_READY, "peer-not-ready", "a peer posted no receive buffer in time") \
	X(ACCESS_ERROR, "access-error", "a memory key, an address range or a permission was wrong") \
	X(INVALID_REQUEST, "invalid-request", "a request was not valid for its QP") \
	X(COMPLETION_ERROR, "completion-error", "work requests completed with an error") \
	X(CQ_OVERFLOW, "cq-overflow", "a program did not poll its CQ before it filled up") \
	X(DISCARD, "discard", "packets were dropped") \
	X(CORRUPT_PACKET, "corrupt-packet", "damaged packets arrived") \
	X(PHYSICAL_ERROR, "physical-error", "the signal on the cable is bad") \
	X(FEC_UNCORRECTED, "fec-uncorrected", "the cable had errors that FEC could not repair") \
	X(LINK_DOWN, "link-down", "the link went down") \
	X(PAUSE_STORM, "pause-storm", "pauses did not end") \
	X(CONSTRAINT, "constraint", "packets were stopped for their P_Key") \
	X(NO_ROUTE, "no-route", "packets had no route") \
	X(CONNECT_RETRY, "connect-retry", "the connection manager had to send messages again") \
	X(CONNECT_FAILED, "connect-failed", "connections could not be made") \
	X(VERB_FAILED, "verb-failed", "the driver refused or failed a request of a program") \
	X(ADAPTER_ERROR, "adapter-error", "the adapter reported an internal error")

#define NAME(meaning, name, text) { MEANS_##meaning, name },
const struct name meaning_names[] = { MEANINGS(NAME) { 0 } };

#define DESCRIPTION(meaning, name, text) [MEANS_##meaning] = (text),
static const char *const descriptions[] = { MEANINGS(DESCRIPTION) };
/* clang-format on */

const char *meaning_get_text(enum meaning meaning)
{
	return descriptions[meaning];
}
