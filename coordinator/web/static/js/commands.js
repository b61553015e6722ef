// Sends commands to the API, and shows the dialogs that collect their input.
import { getApiPath, getJson, postCommand } from './api.js';
import { renderButton, renderError } from './components.js';
import { h, patchChildren } from './dom.js';
import { capitalize } from './format.js';

let toastTimer;

function showToast(text, tone = '') {
  const node = document.getElementById('toast');
  node.className = tone;
  patchChildren(node, capitalize(text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => patchChildren(node), tone ? 10000 : 3000);
}

const successMessages = {
  approve: 'Approved',
  reject: 'Rejected',
  answer: 'Answered',
  tell: 'Message sent',
  retry: 'It will run again',
  replan: 'The planners will change the plan',
  pause: 'Paused. Attempts under way still finish',
  resume: 'Resumed',
  cancel: 'Cancelled',
  raise: 'Budget raised',
};

const missionCommandNames = { retry: 'retry-all', raise: 'raise-total' };

async function sendCommand(mission, task, name, body) {
  await postCommand(`${getApiPath(mission, task)}/${(!task && missionCommandNames[name]) || name}`, body);
  showToast(successMessages[name]);
}

export const runCommand = (mission, task, name, body) =>
  sendCommand(mission, task, name, body).catch((error) => showToast(error.message, 'error'));

// renderForm submits the value of field, and keeps it if the command is rejected.
export function renderForm(field, submit, submitLabel, otherButtons = []) {
  const status = h('.stack');
  const submitButton = h('button.primary', submitLabel);
  const node = h('form.stack', field, status, h('.row', submitButton, otherButtons));
  node.onsubmit = async (event) => {
    event.preventDefault();
    submitButton.disabled = true;
    await submit(field?.value).then(
      () => patchChildren(status),
      (error) => patchChildren(status, renderError(error)),
    );
    submitButton.disabled = false;
  };
  node.onkeydown = (event) => {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey) && !submitButton.disabled) node.requestSubmit();
  };
  return node;
}

export function openDialog(title, renderContent) {
  const dialog = h('dialog', { 'aria-label': title, onclose: () => dialog.remove() });
  dialog.append(
    h(
      '.stack',
      h('h2', title),
      renderContent(() => dialog.close()),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}

function openFormDialog(title, description, field, submitLabel, submit) {
  openDialog(title, (close) => [
    h('p.muted', description),
    renderForm(field, (text) => submit(text).then(close), submitLabel, renderButton('Back', close)),
  ]);
}

const renderTextArea = (label, required = false) => h('textarea', { rows: 3, placeholder: label, 'aria-label': label, required });

export const renderAnswerForm = (action) =>
  renderForm(
    renderTextArea('Your answer', true),
    (answer) => sendCommand(action.mission_id, action.task_id, 'answer', { version: action.version, text: answer }),
    'Answer',
  );

const rejectionDescriptions = {
  approval: 'The task fails. If you retry it, its agent is told your reason.',
  plan: 'None of its tasks runs. To reject only one, open that task. A retry offers the same plan again; with a hint, the planner first adds to it.',
};

export const openRejectDialog = ({ mission_id: mission, task_id: task, kind, version }) =>
  openFormDialog(`Reject ${task}?`, rejectionDescriptions[kind], renderTextArea('Why (optional)'), 'Reject', (reason) =>
    sendCommand(mission, task, 'reject', { version, text: reason }),
  );

// openTaskRejectDialog rejects one task of the plan of planner, which waits for approval.
export const openTaskRejectDialog = (mission, task, planner) =>
  openFormDialog(
    `Reject ${task}?`,
    'It leaves the plan, with the tasks that depend on it. The rest still waits for your approval.',
    renderTextArea('Why (optional)'),
    'Reject',
    async (reason) => {
      const { version } = await getJson(`${getApiPath(mission, planner)}/diff`);
      await sendCommand(mission, task, 'reject', { version, text: reason });
    },
  );

export const openReplanDialog = (mission) =>
  openFormDialog(
    'Change the plan',
    'Planners withdraw or replace tasks that have not started, and add what is missing.',
    renderTextArea('What should change', true),
    'Replan',
    (request) => sendCommand(mission, '', 'replan', { text: request }),
  );

export const openRetryDialog = (mission, task) =>
  openFormDialog(
    task ? `Retry ${task}?` : 'Retry every task that did not land?',
    'New attempts start, and what was skipped comes back.',
    renderTextArea('A hint for the agent (optional)'),
    'Retry',
    (hint) => sendCommand(mission, task, 'retry', { text: hint }),
  );

export const openMessageDialog = (mission, task) =>
  openFormDialog(
    `Message to ${task}`,
    'Its agent reads this at its next turn.',
    renderTextArea('Your message', true),
    'Send',
    (message) => sendCommand(mission, task, 'tell', { text: message }),
  );

export const openCancelDialog = (mission) =>
  openFormDialog(
    'Cancel this mission?',
    'Attempts under way are stopped. What has landed stays on the branch.',
    null,
    'Cancel mission',
    () => sendCommand(mission, '', 'cancel'),
  );

export const openRaiseDialog = (mission, task) =>
  openFormDialog(
    `Raise the budget of ${task || 'the mission'}`,
    'Add dollars (5usd), tokens (2M), or both with a comma.',
    h('input', { required: true, placeholder: '5usd', 'aria-label': 'Amount' }),
    'Raise',
    (amount) => sendCommand(mission, task, 'raise', { amount }),
  );

export const openDailyBudgetDialog = () =>
  openFormDialog(
    'Set the daily budget',
    'What all missions may spend in any 24 hours: dollars (50usd), tokens (20M), or both with a comma. "none" removes the cap.',
    h('input', { required: true, placeholder: '50usd', 'aria-label': 'Amount' }),
    'Set',
    (amount) => postCommand('/daily-budget', { amount }).then(() => showToast('Daily budget set')),
  );
