"""Real DICOM peers on loopback."""

from contextlib import contextmanager

from pydicom import dcmread
from pynetdicom import AE, AllStoragePresentationContexts, evt

ABORT = 0xFFFF


@contextmanager
def archive(port=0, *, answer=lambda dataset: 0, tls=None, aborts_at=None, syntaxes=None):
    """Its `stored` has each object that `answer` accepted, and `address` is for --send-to."""
    stored = []

    def store(event):
        dataset = event.dataset
        dataset.file_meta = event.file_meta
        if (status := answer(dataset)) == ABORT:
            event.assoc.abort()
        elif status == 0:
            stored.append(dataset)
        return status

    def offered(event):
        contexts = event.assoc.requestor.primitive.presentation_context_definition_list
        if any(each.abstract_syntax == aborts_at for each in contexts):
            event.assoc.abort()

    entity = AE("ARCHIVE")
    entity.maximum_pdu_size = 2**20
    for context in AllStoragePresentationContexts:
        entity.add_supported_context(context.abstract_syntax, syntaxes or context.transfer_syntax)
    handlers = [(evt.EVT_C_STORE, store), (evt.EVT_REQUESTED, offered)]
    server = entity.start_server(("127.0.0.1", port), False, tls, handlers)
    server.stored, server.address = stored, f"ARCHIVE@127.0.0.1:{server.server_address[1]}"
    try:
        yield server
    finally:
        entity.shutdown()


def store(port, file, *, calling="MODALITY", tls=None):
    """The status of a C-STORE, or None if there was no association or no answer."""
    dataset, entity = dcmread(file), AE(calling)
    entity.add_requested_context(dataset.SOPClassUID, dataset.file_meta.TransferSyntaxUID)
    association = entity.associate(
        "127.0.0.1", port, ae_title="FOVEADENT", tls_args=tls and (tls, "127.0.0.1")
    )
    if not association.is_established:
        return None
    status = association.send_c_store(dataset).get("Status")
    association.release()
    return status
