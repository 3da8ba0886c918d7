-- Tells the user which of the fields that can hold a request for GPUs are set.
function slurm_job_submit(job, partitions, uid)
    local found = {}
    for _, field in ipairs({ "gres", "tres_per_node", "tres_per_job", "tres_per_task" }) do
        if job[field] then
            table.insert(found, field .. "=" .. job[field])
        end
    end
    slurm.log_user("%s", table.concat(found, " "))
    return slurm.SUCCESS
end

function slurm_job_modify(request, job, partitions, uid)
    return slurm.SUCCESS
end
