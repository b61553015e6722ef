import { formatCount } from './format.js';

const maxListedTasks = 3;
const otherRunLabels = { base: 'the base', rollback: 'the rollback', until: 'the until command' };

// describeGateRun says what a gate job tests. The jobs of earlier releases name only their last task.
export function describeGateRun({ purpose, task_id: taskId, tasks }) {
  if (otherRunLabels[purpose]) return otherRunLabels[purpose];
  if (purpose === 'blame') return `suspect ${taskId}`;
  if (!tasks) return `the queue up to ${taskId}`;
  const changes = tasks.length > maxListedTasks ? formatCount(tasks.length, 'change') : tasks.join(', ');
  return `${purpose === 'screen' ? 'screening' : 'confirming'} ${changes}`;
}
