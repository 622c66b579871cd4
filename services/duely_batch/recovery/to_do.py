"""What the batch service cannot bring back by itself, in the words that the operator and the partner read."""

SENTENCES = {
    "batches_lost": (
        "These uploads were forgotten, and cannot be brought back. Have their partners send the files again."
    ),
    "batches_lost_after_running": (
        "These uploads were forgotten together with their jobs, after records had been sent. A file that is sent again "
        "would be paid again, so have their partners compare with their own records first."
    ),
    "batch_files_lost": (
        "The object store no longer has the files of these batches, so they hold only the records that had been sent. "
        "Have their partners send the files again with repeats=skip, or drop them under a new name."
    ),
    "redrives_cut_short": (
        "A forgotten redrive of these batches may not have sent all of its records. "
        "Have their partners redrive them again, if records still show as not run or failed."
    ),
    "batches_to_approve": (
        "These forgotten uploads are back and held, and may have run in whole or in part. Have their partners approve "
        "those that were meant to run, oldest first. Their records keep their run ids, so the runner knows a repeat."
    ),
    "batches_to_compare": (
        "These batches may have been cancelled, redriven or run further than they show. Have their partners cancel "
        "what they had cancelled, and compare with their own records before they send a failed record again."
    ),
    "batches_damaged": (
        "These batches could not be brought back, for a cause that is in the log, and may have run further than they "
        "show. Have their partners compare with their own records before they send any of those records again."
    ),
    "uploads_unknown": (
        "No topic could say which files came in the forgotten stretch. Tell partners that a file which is missing from "
        "their batches may have run all the same, and that they must check their own records before they send it again."
    ),
}

FILE_LOST = (
    "its file was lost when Duely was restored from a backup, so it lists only the records that had been sent; "
    "send the file again with repeats=skip to run the others"
)
FILE_GONE = "its file was lost when Duely was restored from a backup; send the file again"
